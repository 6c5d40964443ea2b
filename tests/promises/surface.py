"""The public surface, as a flat mapping from each name, parameter or option to what holds of it."""

import contextlib
import csv
import inspect
import io
import json
import re
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock

import gymnasium as gym

import lanewise as lw

from .cases import ACTIONS, FROM_FILES, OBSERVERS, SCENARIOS

PRESENT = "present"
REQUIRED = " requires"  # ends the key of a list that may lose entries, but must not gain any

ALGORITHMS = ("ppo", "sac", "dqn", "qrdqn", "iqn", "fqf", "bc", "dagger")
BEHAVIORS = ("idm", "mobil", "gap-merge", "constant", "lattice", "mcts")
# Users get these from functions; their constructors take objects of the core.
NOT_CONSTRUCTED = ("World", "ObservedWorld", "Scenario", "Outcome")
# Their members are read from objects, which also have those that a constructor sets.
READ_FROM_OBJECTS = ("Scenario", "World", "ObservedWorld", "Map", "Lane", "Goal", "LearnedBehavior")
# No page of the docs offers these: they serve pydantic, Gymnasium or lanewise's own modules.
UNDOCUMENTED = re.compile(
    r"(Scenario|observer \w+|actions \w+)\.(copy|model_\w+)|.*\.(spacings|of_size|close_extras)"
)


def broken_promises(recorded, current):
    """A sentence for each recorded entry that is gone or has changed. New entries are welcome."""
    found = []
    for key, old in recorded.items():
        if key not in current:
            found.append(f"{key}: is gone")
            continue
        new = current[key]
        if key.endswith(REQUIRED):
            # A class that required a private method was never open to users' subclasses.
            is_kept = set(new) <= set(old) or any(name.startswith("_") for name in old)
        else:
            is_kept = new == old
        if not is_kept:
            found.append(f"{key}: was {old!r}, is {new!r}")
    return found


def parameters(label, function):
    """How each parameter can be passed, and its default. Keyword-only ones have no order."""
    found, required = {}, []
    listed = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for position, each in enumerate(listed):
        key = f"{label}({each.name})"
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            found[f"{label}({'*' if each.kind == each.VAR_POSITIONAL else '**'})"] = PRESENT
            continue
        if each.kind != each.KEYWORD_ONLY:
            found[f"{key} position"] = position
        if each.kind != each.POSITIONAL_ONLY:
            found[f"{key} keyword"] = PRESENT
        if each.default is each.empty:
            required.append(each.name)
        else:
            found[f"{key} default"] = repr(each.default)
    return found | {label + REQUIRED: required}


def members(label, thing):
    """The public members that lanewise itself gives a class or an object."""
    kind = thing if isinstance(thing, type) else type(thing)
    names = set() if thing is kind else set(getattr(thing, "__dict__", ()))
    for base in kind.__mro__:
        if base.__module__.startswith("lanewise"):
            names |= set(vars(base))
    found = {}
    for name in sorted(names):
        declared = inspect.getattr_static(kind, name, None)
        is_internal = (declared.__doc__ or "").startswith("Internal:")
        if name.startswith("_") or is_internal or UNDOCUMENTED.fullmatch(f"{label}.{name}"):
            continue
        is_method = inspect.isfunction(declared) or isinstance(declared, classmethod | staticmethod)
        found[f"{label}.{name}"] = "method" if is_method else "attribute"
        if is_method:
            found |= parameters(f"{label}.{name}", getattr(kind, name))
    return found


def _leaves(label, data):
    """Nested mappings as one entry for each value."""
    if not isinstance(data, dict):
        return {label: data}
    return {k: v for key in data for k, v in _leaves(f"{label}.{key}", data[key]).items()}


def _keys(label, data):
    """The keys of nested mappings and of lists of them, without their values."""
    found = {label: PRESENT}
    if isinstance(data, dict):
        for key, each in data.items():
            found |= _keys(f"{label}.{key}", each)
    elif isinstance(data, list):
        for each in data:
            found |= _keys(f"{label}[]", each) if isinstance(each, dict) else {}
    return found


def names():
    found = {"__version__": PRESENT} if lw.__version__ else {}
    for name in lw.__all__:
        thing = getattr(lw, name)
        found[name] = "class" if isinstance(thing, type) else "function"
        if callable(thing) and name not in NOT_CONSTRUCTED:
            found |= parameters(name, thing)
        if isinstance(thing, type):
            found |= {} if name in READ_FROM_OBJECTS else members(name, thing)
            found[f"subclassing {name}{REQUIRED}"] = sorted(
                getattr(thing, "__abstractmethods__", ())
            )
    return found | {f"Outcome.{each.name} value": each.value for each in lw.Outcome}


def returned_objects():
    scenario, agent = lw.make_scenario("merging"), lw.load_behavior("pretrained")
    world = scenario.world(seed=0)
    view = world.observe(world.ego_id)
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"workers": 0, "progress": False}
        [failure] = lw.falsify("constant", "merging", folder, failures=1, **quiet)
    objects = {
        "Scenario": scenario,
        "World": world,
        "ObservedWorld": view,
        "ObservedWorld.ego_body": view.ego_body,
        "ObservedWorld.leader()": view.leader(1) or view.follower(1),
        "Map": world.map,
        "Map.project()": world.map.project(10, 0),
        "Lane": view.lane(),
        "Goal": world.goal,
        "LearnedBehavior": agent,
        "load_policy()": lw.load_policy("pretrained"),
        "counterfactual_risk()": lw.counterfactual_risk(agent, view),
        "falsify()[]": failure,
        "check_behavior()[]": lw.check_behavior(
            "idm", [{"name": "merging", "time_limit": 1}], workers=0
        )[0],
        "env": gym.make("lanewise/Merging-v0").unwrapped,
        "vector env": gym.make_vec("lanewise/Merging-v0", 1),
        "parallel env": lw.make_parallel_env("merging"),
    }
    objects |= {f"observer {name}": lw.make_observer(name) for name in OBSERVERS}
    objects |= {f"actions {name}": lw.make_actions(name) for name in ACTIONS}
    found = {}
    for label, thing in objects.items():
        found |= members(label, thing)
        if isinstance(thing, tuple):  # which users may unpack
            found[f"{label} unpacks to"] = list(thing._fields)
    return found


def options():
    found = {}
    for name, choice in ({name: name for name in SCENARIOS} | FROM_FILES).items():
        fields = lw.make_scenario(choice).to_dict()
        given = dict.fromkeys(fields.keys() & {"map", "file", "placed"}, PRESENT)
        found |= _leaves(f"scenario {name}", fields | given)
    for name in OBSERVERS:
        found |= _leaves(f"observer {name}", lw.make_observer(name).to_dict())
    for name in ACTIONS:
        found |= _leaves(f"actions {name}", lw.make_actions(name).to_dict())
    for name in BEHAVIORS:
        found |= _leaves(f"behavior {name}", lw.load_behavior(name).to_dict())
    return found | parameters("behavior random", type(lw.load_behavior("random")))


def environments():
    found = {}
    for name in [name for name in gym.registry if name.startswith("lanewise/")]:
        given = {"scenario": "merging"} if name == "lanewise/Driving-v0" else {}
        env, envs = gym.make(name, **given).unwrapped, gym.make_vec(name, 2, **given)
        found[f"{name} scenario"] = env.scenario.name
        found[f"{name} vector scenario"] = envs.scenarios[0].name
        found[f"{name} spaces"] = [str(env.observation_space), str(env.action_space)]
        found[f"{name} autoreset_mode"] = envs.metadata["autoreset_mode"].value
        found[f"{name} render_fps"] = env.metadata["render_fps"]
        found |= {f"{name} renders {mode}": PRESENT for mode in env.metadata["render_modes"]}
    env, envs = gym.make("lanewise/Merging-v0"), gym.make_vec("lanewise/Merging-v0", 1)
    return found | parameters("make", type(env.unwrapped)) | parameters("make_vec", type(envs))


def training():
    """Each algorithm's defaults, which a run writes into its config.json, and a run's keys."""
    found, scenario = {}, {"name": "merging", "time_limit": 1}
    with tempfile.TemporaryDirectory() as folder:
        shown = Path(folder) / "shown.safetensors"
        result = lw.record_demonstrations(scenario, "idm", shown, episodes=2, progress=False)
        found |= _keys("record_demonstrations()", result)
        needs = {"bc": {"demonstrations": shown}, "dagger": {"teacher": "idm"}}
        brief = {"steps": 1, "evaluation_episodes": 1, "threads": 1, "progress": False}
        for name in ALGORITHMS:
            out = Path(folder) / name
            result = lw.train(scenario, out, algo=name, **brief, **needs.get(name, {}))
            config = json.loads((out / "config.json").read_text())
            for key in ("algo", "actions", "observer", "seed", "checkpoint_seconds", "checkpoints"):
                found |= _leaves(f"{name}: {key}", config[key])
            found |= _keys("train()", result)
            found |= _keys("run.json", json.loads((out / "run.json").read_text()))
            found |= {f"progress.csv: {each}": PRESENT for each in _columns(out / "progress.csv")}
    return found


def _columns(path):
    with path.open(newline="", encoding="utf-8") as file:
        return next(csv.reader(file))


def results():
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"episodes": 2, "workers": 0, "progress": False}
        rows = lw.run_benchmark(["merging", "onramp"], ["idm", "constant"], folder, **quiet)
        summary = json.loads((Path(folder) / "summary.json").read_text())
        found = {
            f"episodes.csv: {each}": PRESENT for each in _columns(Path(folder, "episodes.csv"))
        }
        found |= {each.name: PRESENT for each in sorted(Path(folder).iterdir())}
    found |= _keys("run_benchmark()", rows) | _keys("summary.json", summary)
    return found | _leaves("summary.json.rss", summary["rss"])


def suites():
    found = {}
    for name in ("quick-v1", "standard-v1", "robust-v1"):
        with tempfile.TemporaryDirectory() as folder:
            lw.run_benchmark(name, ["constant"], folder, episodes=1, workers=0, progress=False)
            scenarios = json.loads((Path(folder) / "summary.json").read_text())["scenarios"]
        found[name] = list(scenarios)
        for label, fields in scenarios.items():
            kept = ("name", "observation_noise", "action_noise", "action_delay")
            found[f"{name} {label}"] = [fields[key] for key in kept]
    return found


def _help(*command):
    with (
        mock.patch.object(sys, "argv", ["lanewise", *command, "--help"]),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.suppress(SystemExit),
    ):
        runpy.run_module("lanewise", run_name="__main__")
    return printed.getvalue()


def _entries(text, heading):
    """The entries under a heading of a help text, each as its term and its description."""
    section = text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    for entry in re.findall(r"^  (\S.*(?:\n   .*)*)", section, re.MULTILINE):
        term, *description = re.split(r"\s{2,}", entry)
        yield term, " ".join(description)


def commands():
    """What --help says of each command's arguments and flags."""
    found = {}
    for command in ([], *([name] for name, _ in _entries(_help(), "Commands"))):
        label, text, required = " ".join(["lanewise", *command]), _help(*command), []
        entries = []
        for position, (term, description) in enumerate(_entries(text, "Arguments")):
            entries.append((f"argument {position}", "..." in term and "several", description))
        for term, description in _entries(text, "Options"):
            flags = re.findall(r"(?<!\S)--?[\w-]+", term)
            kind = term.endswith(flags[-1]) and "switch"
            entries += [(flag, kind, description) for flag in flags]
        for name, kind, description in entries:
            found[f"{label} {name}"] = kind or "value"
            # A default of several words is a description, which may be worded anew.
            if default := re.search(r"\[default: \(?([^\s;()\]]+)[;)\]]", description):
                found[f"{label} {name} default"] = default[1]
            if "required]" in description:
                required.append(name)
        found[label + REQUIRED] = required
    return found


PARTS = {
    part.__name__: part
    for part in (
        names,
        returned_objects,
        options,
        environments,
        training,
        results,
        suites,
        commands,
    )
}
