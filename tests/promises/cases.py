"""The cases whose results a release records, and every later one has to give again.

A case is a function from a release's folder to its arrays by name. Cases use only the public
interface. Add new ones freely, but never change one that a release has recorded.
"""

import csv
import itertools
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import lanewise as lw

from .episodes import (
    STATE,
    Follower,
    behavior_named,
    self_play_episode,
    single_episodes,
    vector_episodes,
    world_episode,
)
from .values import values

INPUTS = Path(__file__).parent / "inputs"
FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASES = FIXTURES / "releases"

SCENARIOS = ("merging", "highway", "onramp", "intersection", "single_lane", "roundabout", "exit")
OBSERVERS = ("frenet", "nearest", "graph", "lidar")
ACTIONS = ("macro", "continuous", "primitives")
PRETRAINED = ("pretrained", "pretrained-highway", "pretrained-merging")
RUNS = ("bc", "dagger", "dqn-rainbow", "fqf", "iqn", "ppo-recurrent", "qrdqn", "sac-graph")
STORED_AGENTS = {"format-1": FIXTURES / "format-1" / "agent.safetensors"} | {
    f"format-1-{run}": FIXTURES / "format-1" / "runs" / run for run in RUNS
}
RECORDING = {"file": str(INPUTS / "tracks.csv"), "map": str(INPUTS / "road.xml")}
FROM_FILES = {
    "map": str(INPUTS / "junction.toml"),
    "placed": str(INPUTS / "placed.toml"),
    "recording": {"name": "recording", **RECORDING},
    "reactive": {"name": "recording", **RECORDING, "ego": 1, "reactive": True},
}
IMPERFECT = {
    "observation-noise": {"observation_noise": 0.5},
    "action-noise": {"action_noise": 0.2},
    "delay": {"action_delay": 2},
    "all": {"observation_noise": 0.3, "action_noise": 0.1, "action_delay": 1},
}
FALSIFIED = "pretrained", "merging"  # fails only once the search has gone past its random start


def write_inputs(release):
    """Store what the cases read from a release's folder: observations, and a failure."""
    observations = []
    for scenario in SCENARIOS:
        world = lw.make_scenario(scenario).world(seed=2)
        world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
        for _ in range(3):
            world.step(1.4)
            view = world.observe(world.ego_id)
            distances = np.hypot(*(view.other_states - view.ego_state)[:, 1:3].T)
            states = [view.ego_state, *view.other_states[np.argsort(distances)[:10]]]
            observations.append({"scenario": scenario, "states": np.round(states, 3).tolist()})
    lines = ",\n".join(map(json.dumps, observations))
    (release / "observations.json").write_text(f"[\n{lines}\n]\n")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(_falsify(folder).file, release / "failure.json")


def agent_decisions(release, agent):
    """An agent's action and trajectory for each stored observation."""
    behavior, views = lw.load_behavior(agent), []
    for each in json.loads((release / "observations.json").read_text()):
        world = lw.make_scenario(each["scenario"]).world(seed=2)
        view = lw.ObservedWorld.from_states(world.map, each["states"], goal=world.goal, memory={})
        views.append(view)
    features = np.float32([behavior.observer.observe(view) for view in views])
    actions, memory = behavior.policy.step(features, None)
    again, _ = behavior.policy.step(features, memory)
    plans = [behavior.Plan(0.2, view) for view in views]
    axes = ("observation", "entry")[: actions.ndim]
    return {
        "actions": values(actions, *axes),
        "actions with a memory": values(again, *axes),
        "trajectories": values(np.float32(plans), "observation", "point", STATE),
    }


def _falsify(folder):
    [failure] = lw.falsify(*FALSIFIED, folder, failures=1, seed=1, workers=0, progress=False)
    return failure


def found_failure():
    with tempfile.TemporaryDirectory() as folder:
        failure = _falsify(folder)
        pinned = json.loads(failure.file.read_text())["pinned"]
    return {
        "outcome": values(str(failure.outcome)),
        "time": values(failure.time),
        "episode": values(failure.episode),
        "seed": values(str(pinned["seed"])),
    } | {
        f"group {number}, {trait}": values(numbers, "car")
        for number, group in enumerate(pinned["groups"])
        for trait, numbers in group.items()
    }


def risks(scenario, behavior):
    """`counterfactual_risk` at four moments of an episode."""
    world, found = lw.make_scenario(scenario).world(seed=3), []
    world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
    for _ in range(4):
        world.step(1.0)
        found.append(lw.counterfactual_risk(behavior_named(behavior), world.observe(world.ego_id)))
    return {
        "risk": values([each.risk for each in found], "moment"),
        "crashes_unchanged": values([each.crashes_unchanged for each in found], "moment"),
        "critical_vehicle": values([str(each.critical_vehicle) for each in found], "moment"),
    } | {
        f"{name} at moment {moment}": values(
            sorted(getattr(each, name).items()), "entry", ("id", "value")
        )
        for moment, each in enumerate(found)
        for name in ("by_vehicle", "influence")
    }


def widest_offset(views):
    return max(abs(view.lane_offset) for view in views)


def benchmark_rows(scenarios, behaviors, episodes, **options):
    """Each column of episodes.csv and each number of the summary's rows, but for the timings."""
    with tempfile.TemporaryDirectory() as folder:
        options |= {"episodes": episodes, "workers": 0, "progress": False}
        summary = lw.run_benchmark(scenarios, behaviors, folder, **options)
        with (Path(folder) / "episodes.csv").open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
    found = {}
    labels = ["{scenario}, {behavior}, seed {seed}".format(**row) for row in rows]
    for column in rows[0]:
        cells = [row[column] for row in rows]
        if column not in ("scenario", "scene", "behavior", "outcome", "cause"):
            cells = [float(cell or "nan") for cell in cells]
        found[f"episodes.csv: {column}"] = values(cells, labels)
    labels = ["{scenario}, {behavior}".format(**row) for row in summary]
    for key in summary[0]:
        if all(isinstance(row[key], int | float | None) for row in summary):
            found[f"summary: {key}"] = values(np.float64([row[key] for row in summary]), labels)
    for key in summary[0]["intervals"]:
        ends = [row["intervals"].get(key) or (None, None) for row in summary]
        found[f"interval: {key}"] = values(np.float64(ends), labels, ("low", "high"))
    return {name: each for name, each in found.items() if "plan_time" not in name}


CASES = {}


def _add(name, function, /, *arguments, **options):
    assert name not in CASES
    CASES[name] = lambda release: function(*arguments, **options)


def _add_environments():
    # The short time limit makes every environment end an episode and begin the next.
    short = {"time_limit": 7}
    for scenario, observer, actions in itertools.product(SCENARIOS, OBSERVERS, ACTIONS):
        name = f"vector/{scenario}/{observer}/{actions}"
        _add(name, vector_episodes, scenario, observer=observer, actions=actions, **short)
    for number, scenario in enumerate(SCENARIOS):
        whole = {"steps": 205, "num_envs": 1, "agent": "pretrained"}
        _add(f"vector/{scenario}/pretrained", vector_episodes, scenario, **whole)
        options = {"observer": OBSERVERS[number % 4], "actions": ACTIONS[number % 3]}
        _add(f"single/{scenario}", single_episodes, scenario, **options, **short)
        if scenario != "single_lane":  # which has no other car to play
            _add(f"self-play/{scenario}", self_play_episode, scenario)
    _add("self-play/merging/pretrained", self_play_episode, "merging", agent="pretrained-merging")
    _add("vector/same-step", vector_episodes, "merging", autoreset_mode="SameStep", **short)
    _add("vector/mixed", vector_episodes, ["onramp", "exit"], num_envs=3, threads=2, **short)
    turning = {"name": "continuous", "steering_rate": 0.4}
    _add("vector/steering-rate", vector_episodes, "onramp", actions=turning, **short)
    for (name, fields), actions in itertools.product(IMPERFECT.items(), ACTIONS[:2]):
        options = {"actions": actions, **fields, **short}
        _add(f"vector/imperfect/{name}/{actions}", vector_episodes, "merging", **options)
    _add("single/imperfect", single_episodes, "onramp", **IMPERFECT["all"], **short)
    _add("single/others", single_episodes, "merging", others="python", **short)
    for name, scenario in FROM_FILES.items():
        _add(f"vector/{name}", vector_episodes, scenario, steps=80)


def _add_learned_traffic():
    traffic = {"learned_traffic": [{"agent": "pretrained", "share": 0.6}]}
    for scenario in ("merging", "highway", "intersection", "exit"):
        _add(f"learned-traffic/vector/{scenario}", vector_episodes, scenario, **traffic)
    _add("learned-traffic/single", single_episodes, "merging", **traffic)
    _add("learned-traffic/world", world_episode, "roundabout", "gap-merge", **traffic)
    recurrent = [{"agent": str(STORED_AGENTS["format-1-ppo-recurrent"]), "share": 0.5}]
    _add("learned-traffic/recurrent", vector_episodes, "merging", learned_traffic=recurrent)


def _add_worlds():
    for scenario in SCENARIOS:
        _add(f"world/{scenario}/gap-merge", world_episode, scenario, "gap-merge")
    scenarios_by_behavior = {
        "idm": ("merging", "intersection"),
        "mobil": ("highway", "onramp"),
        "constant": ("merging", "roundabout"),
        "random": ("merging", "highway"),
        "lattice": ("merging", "intersection", "exit"),
        "mcts": ("merging", "roundabout"),
        "shield(behavior=pretrained)": ("merging", "intersection"),
        "python": ("merging", "exit"),
        "pretrained-highway": ("highway",),
        "pretrained-merging": ("merging",),
    }
    for behavior, scenarios in scenarios_by_behavior.items():
        for scenario in scenarios:
            _add(f"world/{scenario}/{behavior}", world_episode, scenario, behavior, steps=60)
    for dt in (0.07, 0.5):
        _add(f"world/step-of-{dt}", world_episode, "merging", "pretrained", dt=dt)
    for behavior in ("gap-merge", "lattice", "python", "pretrained"):
        _add(f"world/imperfect/{behavior}", world_episode, "merging", behavior, **IMPERFECT["all"])
        # Only on these two scenarios is the ego's goal also that of every other car.
        for scenario in ("merging", "highway"):
            options = {
                "others": behavior,
                "steps": 25 if scenario == "merging" or behavior != "lattice" else 4,
            }
            _add(f"world/{scenario}/others/{behavior}", world_episode, scenario, "idm", **options)
    for name, behavior in itertools.product(FROM_FILES, ("gap-merge", "pretrained")):
        _add(f"world/{name}/{behavior}", world_episode, FROM_FILES[name], behavior)
    _add(
        "world/reactive/braking", world_episode, FROM_FILES["reactive"], "constant(acceleration=-2)"
    )


def _add_agents_and_tools():
    for name, agent in ({name: name for name in PRETRAINED} | STORED_AGENTS).items():
        CASES[f"agent/{name}"] = lambda release, agent=agent: agent_decisions(release, agent)
    _add("failure/found", found_failure)
    CASES["failure/replayed"] = lambda release: world_episode(
        release / "failure.json", FALSIFIED[0]
    )
    for behavior in ("gap-merge", "pretrained", "python"):
        _add(f"risk/merging/{behavior}", risks, "merging", behavior)
    _add("risk/intersection/constant", risks, "intersection", "constant")
    # The first five episodes are timed and so driven singly; the others are driven in a batch.
    batched = ["merging", "intersection"], ["gap-merge", "constant", "pretrained"]
    _add("benchmark/batched", benchmark_rows, *batched, episodes=8)
    singly = {"merging": "merging", "noisy": {"name": "onramp", **IMPERFECT["all"]}} | FROM_FILES
    behaviors = {"python": Follower(), "mobil": "mobil"}
    _add(
        "benchmark/single", benchmark_rows, singly, behaviors, 1, metrics={"offset": widest_offset}
    )


_add_environments()
_add_learned_traffic()
_add_worlds()
_add_agents_and_tools()
