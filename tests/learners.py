"""Small trainers and runs, and environments whose right answers are known."""

import csv

import gymnasium as gym
import numpy as np
import safetensors.numpy

import lanewise as lw
from lanewise.policies.policy import NetworkPolicy
from lanewise.training.experience.gymnasium_envs import GymnasiumEnvironments
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.run.building import build_trainer, seed_iteration

MODES = list(gym.vector.AutoresetMode)
SHORT = {"name": "merging", "time_limit": 3}
_SMALL = {"num_envs": 4, "rollout_steps": 4, "minibatch_size": 16, "hidden_sizes": [8, 8]}
_REPLAYING = _SMALL | {"capacity": 100, "warm_up_steps": 16, "updates": 2}
_Q = _REPLAYING | {"target_period": 3}
_GRAPH = {"observer": {"name": "graph", "nodes": 3}}
_RAINBOW = {"dueling": True, "noisy": True, "prioritized": True, "exploration": [0.1, "linear"]}

# The keywords of `train` for each algorithm and each option that has a state of its own.
VARIANTS = {
    "ppo": {"algo": {"name": "ppo", **_SMALL}},
    "ppo-continuous": {"algo": {"name": "ppo", **_SMALL}, "actions": "continuous"},
    "ppo-drawing": {"algo": {"name": "ppo", "sample_share": 0.5, "shared_trunk": True, **_SMALL}},
    "ppo-recurrent": {"algo": {"name": "ppo", "recurrent": True, "memory_size": 4, **_SMALL}},
    "ppo-graph": {"algo": {"name": "ppo", "graph_width": 4, **_SMALL}, **_GRAPH},
    "ppo-mixed": {"algo": {"name": "ppo", **_SMALL}, "actions": "mixed"},
    "ppo-trials": {"algo": {"name": "ppo", "trial_episodes": 2, "memory_size": 4, **_SMALL}},
    "sac": {"algo": {"name": "sac", **_REPLAYING}},
    "sac-graph": {"algo": {"name": "sac", "graph_width": 4, **_REPLAYING}, **_GRAPH},
    "dqn": {"algo": {"name": "dqn", "double": False, **_Q}},
    "dqn-rainbow": {"algo": {"name": "dqn", **_Q, **_RAINBOW}},
    "dqn-recurrent": {"algo": {"name": "dqn", "recurrent": True, "sequence_length": 4, **_Q}},
    "qrdqn": {"algo": {"name": "qrdqn", "quantiles": 4, "dueling": True, **_Q}},
    "iqn": {"algo": {"name": "iqn", **_Q, **_RAINBOW}},
    "iqn-graph": {"algo": {"name": "iqn", "graph_width": 4, **_Q}, **_GRAPH},
    "fqf": {"algo": {"name": "fqf", **_Q}},
    "dagger": {
        "algo": {"name": "dagger", "capacity": 100, "updates": 2, **_SMALL},
        "teacher": "gap-merge",
    },
}


def train_briefly(out, variant="ppo", scenario=SHORT, **options):
    usual = VARIANTS[variant] | {"steps": 160, "evaluation_episodes": 2, "progress": False}
    return lw.train(scenario, out, **usual | options)


class PowerCutError(Exception):
    pass


def after(steps, action):
    """A callback that acts once the run has come this far."""
    return lambda report: action() if report["steps"] >= steps else None


def cut_power():
    raise PowerCutError


def ending_of(folder):
    """All that a run leaves but for the times."""
    state = safetensors.numpy.load_file(max((folder / "checkpoints").iterdir()))
    rows = list(csv.DictReader((folder / "progress.csv").read_text().splitlines()))
    return (
        state,
        (folder / "agent.safetensors").read_bytes(),
        [row | {"seconds": 0} for row in rows],
    )


def trainer_for(scenario=SHORT, iterations=0, **options):
    request = TrainingRequest(**{"scenario": scenario, "threads": 1, **options})
    trainer = build_trainer(Experiment.of(request))
    for iteration in range(iterations):
        trainer.iterate(0.0, seed_iteration(0, iteration))
    return trainer


def policy_of(trainer, cvar=1.0):
    return NetworkPolicy(trainer.network.architecture, trainer.network.export(), cvar)


class Counter(gym.Env):
    """Observes (episode, step). Step k of an episode pays 10**k, and the third ends it.

    Even episodes terminate, and odd ones are truncated.
    """

    observation_space = gym.spaces.Box(0, 1000, (2,))

    def __init__(self, actions=None):
        self.action_space = actions or gym.spaces.Discrete(2)
        self.episode = -1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episode, self.time = self.episode + 1, 0
        return np.float32([self.episode, 0]), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.time += 1
        ended, odd = self.time == 3, self.episode % 2 == 1
        observation = np.float32([self.episode, self.time])
        return observation, 10.0 ** (self.time - 1), ended and not odd, ended and odd, {}


def vectorised(make, count=1, mode=gym.vector.AutoresetMode.NEXT_STEP):
    return gym.vector.SyncVectorEnv([make] * count, autoreset_mode=mode)


def counters(mode=gym.vector.AutoresetMode.NEXT_STEP, count=1):
    envs = GymnasiumEnvironments(vectorised(Counter, count, mode))
    envs.reset(0)
    return envs
