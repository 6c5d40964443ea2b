"""lanewise's speed beside envpool, highway-env and Stable-Baselines3, and beside itself.

Run it with `make perf` on an idle machine. Simulators take random actions on equal lanes, vehicles
and sub-steps, and their time includes observations, rewards and resets.
"""

import argparse
import itertools
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import envpool
import gymnasium as gym
import highway_env  # noqa: F401 (registers its environments)
import numpy as np
import stable_baselines3 as sb3
import torch
from pairs import Rounds, Work, rate_of, ratio_of, take_turns
from stable_baselines3.common.vec_env import VecEnv
from trainers import PPO, our_turn

import lanewise as lw
from lanewise.policies.agent_file import AgentFile
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.request import TrainingRequest

WORLDS = 1024
WARM_UP = 50  # steps, after which episodes have all ages, as a fresh batch's have not
TASKS = {
    "HighwayFast-v0": "highway-fast-v0",
    "Highway-v0": "highway-v0",
}  # envpool's, highway-env's
FAST = "HighwayFast-v0"
HIGHWAY = "lanewise/Highway-v0"

random = np.random.default_rng(0)


def fields_of(task: str) -> dict[str, Any]:
    """The size of the work is read from the peer, not copied here."""
    config = envpool.make_spec(task).config
    return {
        "lanes": config.lanes_count,
        "vehicles": config.vehicles_count + 1,
        "dt": 1 / config.policy_frequency,
        "substeps": config.simulation_frequency // config.policy_frequency,
    }


def batch_work(env: Any, choices: int, size: int, warm_up: int = WARM_UP) -> Work:
    def step() -> int:
        env.step(random.integers(choices, size=size))
        return size

    env.reset()
    for _ in range(warm_up):
        step()
    return step


def our_batch(fields: dict[str, Any], size: int = WORLDS, threads: int = 1) -> Work:
    return batch_work(gym.make_vec(HIGHWAY, num_envs=size, threads=threads, **fields), 7, size)


def single_work(env: gym.Env, steps: int) -> Work:
    actions = itertools.cycle(random.integers(env.action_space.n, size=10_007).tolist())

    def step() -> int:
        for action in itertools.islice(actions, steps):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    env.reset(seed=0)
    return step


def side_by_side(*works: Work) -> Work:
    threads = ThreadPoolExecutor(len(works))
    return lambda: sum(threads.map(lambda work: sum(work() for _ in range(10)), works))


def turns(works: dict[str, Work]) -> Rounds:
    return take_turns(works, arguments.rounds, arguments.seconds)


def batches() -> Iterator[str]:
    for task, twin in TASKS.items():
        fields, pool = fields_of(task), envpool.make_gymnasium(task, num_envs=WORLDS, num_threads=1)
        rounds = turns(
            {
                "ours": our_batch(fields),
                "envpool": batch_work(pool, 5, WORLDS, WARM_UP // fields["substeps"]),
                "highway-env": single_work(gym.make(twin), 1),
            }
        )
        rate = rate_of(rounds, "ours")
        each = 1e9 / rate / fields["vehicles"] / fields["substeps"]
        yield f"{task}, {fields}: {rate:,.0f} steps/s, {each:.1f} ns for a vehicle's sub-step"
        for peer in ("envpool", "highway-env"):
            yield f"  over {peer}'s {rate_of(rounds, peer):,.0f}: {ratio_of(rounds, 'ours', peer)}"


def scaling() -> Iterator[str]:
    for task in TASKS:
        works = {str(n): our_batch(fields_of(task), threads=n) for n in (1, 2)}
        rounds = turns(works | {"apart": side_by_side(works["1"], our_batch(fields_of(task)))})
        yield f"{task}, two threads over one: {ratio_of(rounds, '2', '1')}"
        yield f"  what the machine gives two unrelated batches: {ratio_of(rounds, 'apart', '1')}"

    def by_vehicle(vehicles: int) -> Work:
        step = our_batch(fields_of("Highway-v0") | {"vehicles": vehicles}, 50 * WORLDS // vehicles)
        return lambda: vehicles * step()

    rounds = turns({"few": by_vehicle(50), "many": by_vehicle(1000)})
    yield f"A vehicle's cost among 1,000 over that among 50: {ratio_of(rounds, 'few', 'many')}"


def memory() -> Iterator[str]:
    script = """if True:
        import gymnasium, lanewise, pathlib, re
        envs = gymnasium.make_vec("lanewise/Merging-v0", num_envs=65536)
        envs.reset(seed=0)
        for _ in range(20):
            result = envs.step(envs.action_space.sample())
        print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])"""
    peak = int(subprocess.check_output([sys.executable, "-c", script])) * 1024
    yield f"The peak of a process with 65,536 merging worlds: {peak / 1e6:,.0f} MB"


def single() -> Iterator[str]:
    for task in TASKS:
        pool = envpool.make_gymnasium(task, num_envs=1, num_threads=1)
        actions = itertools.cycle(random.integers(5, size=(10_007, 1)))

        def theirs(pool: Any = pool, actions: Iterator[Any] = actions) -> int:
            for action in itertools.islice(actions, 100):
                pool.step(action)
            return 100

        pool.reset()
        ours = single_work(gym.make(HIGHWAY, **fields_of(task)), 100)
        rounds = turns({"ours": ours, "envpool": theirs})
        rates = f"{rate_of(rounds, 'ours'):,.0f} over envpool's {rate_of(rounds, 'envpool'):,.0f}"
        yield f"{task}, one environment, steps/s: {rates}: {ratio_of(rounds, 'ours', 'envpool')}"


def plan() -> Iterator[str]:
    """Through whole episodes, so that each call makes a decision and has a past to recall."""
    agent, scenario = lw.load_behavior("pretrained-merging"), lw.make_scenario("merging")
    episodes = []
    for seed in range(5):
        world, views = scenario.world(seed), []
        world.set_behavior(world.ego_id, agent)
        while world.outcome is None:
            views.append(world.observe(world.ego_id))
            world.step(scenario.dt)
        episodes += views
    sizes = AgentFile.read("pretrained-merging").description.network.hidden_sizes
    network = {"net_arch": list(sizes), "activation_fn": torch.nn.ReLU}
    model = sb3.PPO("MlpPolicy", gym.make("lanewise/Merging-v0"), policy_kwargs=network)
    features = [agent.observer.observe(view) for view in episodes]
    works = {
        "ours": lambda: len([agent.Plan(scenario.dt, view) for view in episodes]),
        "sb3": lambda: len([model.predict(each, deterministic=True) for each in features]),
    }
    rounds = turns(works)
    ours, theirs = (1e6 / rate_of(rounds, name) for name in works)
    ratio = ratio_of(rounds, "ours", "sb3")
    yield f"SB3's predict, {theirs:.0f} µs, over Plan, {ours:.1f} µs, layers {sizes}: {ratio}"


class PoolForSb3(VecEnv):
    """As little as SB3 needs. It leaves envpool its own resets, which spares SB3 some work."""

    def __init__(self, size: int) -> None:
        self._pool = envpool.make_gymnasium(FAST, num_envs=size, num_threads=1)
        super().__init__(size, self._pool.observation_space, self._pool.action_space)

    def reset(self) -> Any:
        return self._pool.reset()[0]

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        features, rewards, terminated, truncated, _ = self._pool.step(self._actions)
        return features, rewards, terminated | truncated, [{}] * self.num_envs

    def get_attr(self, *_: Any) -> Any:
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = get_attr


def training() -> Iterator[str]:
    scenario = {"name": "highway", **fields_of(FAST)}
    experiment = Experiment.of(TrainingRequest(scenario=scenario, algo=PPO, threads=1))
    settings = experiment.algo
    steps = settings.num_envs * settings.rollout_steps
    model = sb3.PPO(
        "MlpPolicy",
        PoolForSb3(settings.num_envs),
        policy_kwargs={"net_arch": list(settings.hidden_sizes), "activation_fn": torch.nn.ReLU},
        n_steps=settings.rollout_steps,
        n_epochs=settings.epochs,
        batch_size=settings.minibatch_size,
    )

    def theirs() -> int:
        model.learn(steps, log_interval=None, reset_num_timesteps=False)
        return steps

    rounds = turns({"ours": our_turn(experiment, steps), "sb3": theirs})
    rates = f"{rate_of(rounds, 'ours'):,.0f} over SB3 on envpool's {rate_of(rounds, 'sb3'):,.0f}"
    yield f"PPO on {FAST}'s work, steps/s: {rates}: {ratio_of(rounds, 'ours', 'sb3')}"


PARTS = {each.__name__: each for each in (batches, scaling, memory, single, plan, training)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=[*PARTS])
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=0.3, help="of each turn")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for part in arguments.only:
        for line in PARTS[part]():
            print(line, flush=True)
