"""The agent file: a network's weights, and all that is needed to drive with them."""

import dataclasses
from pathlib import Path
from typing import Any, Self

import numpy as np

from lanewise.behaviors.actions import ActionsChoice, ActionSet, make_actions
from lanewise.behaviors.learned import LearnedBehavior
from lanewise.common.checks import InputError, MissingFile
from lanewise.common.config import Config
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import naming
from lanewise.observers.making import ObserverChoice
from lanewise.policies.architecture import ENCODER, Architecture
from lanewise.policies.interface import Interface
from lanewise.policies.policy import NetworkPolicy, Weights
from lanewise.policies.tensor_file import AGENT, take

AGENT_FILE_NAME = "agent.safetensors"
PRETRAINED = ("generalist", "pretrained", "pretrained-highway", "pretrained-merging")
_PRETRAINED_FOLDER = Path(__file__).parents[1] / "pretrained"
_LARGEST_WEIGHT, _LARGEST_STATISTIC = 1e6, 1e18


class Training(Config):
    """How an agent came about."""

    lanewise: str  # its version
    algo: str
    settings: dict[str, Any]
    scenarios: list[dict[str, Any]]
    rewards: list[dict[str, Any]]
    seed: int
    steps: int
    evaluation: dict[str, float]  # the figures by which it was chosen


class Description(Config):
    network: Architecture
    driving: Interface | None  # None if it was trained on an environment that is not ours
    training: Training | None = None


@dataclasses.dataclass(frozen=True)
class AgentFile:
    description: Description
    weights: dict[str, Weights]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """From the file, or from the folder of the run that wrote it."""
        path = agent_path(path)
        if not path.is_file():
            raise MissingFile(f"{path}: there is no such agent file")
        with naming(path):
            fields, tensors = AGENT.read(path)
            description = Description(**fields)
            shapes = description.network.shapes()
            weights = {name: take(tensors, name, shapes[name], np.float32) for name in shapes}
            _check_sizes(weights)
            if description.network.encoder:
                length = np.size(tensors.get(ENCODER, ()))
                weights[ENCODER] = take(tensors, ENCODER, (length,), np.uint8)
            if spare := tensors.keys() - weights.keys():
                raise InputError(f"tensor {min(spare)!r} is no part of the network described")
            if description.driving:
                _check_fit(description.network, description.driving)
        return cls(description, weights)

    def write(self, path: Path) -> None:
        AGENT.write(path, self.description.to_dict(), self.weights)

    def policy(self, cvar: float = 1.0) -> NetworkPolicy:
        return NetworkPolicy(self.description.network, self.weights, cvar)


def agent_path(path: PathLike) -> Path:
    """Of a run's folder too, and of a pretrained agent's name."""
    if is_pretrained(path):
        return _PRETRAINED_FOLDER / f"{path}.safetensors"
    return Path(path) / AGENT_FILE_NAME if Path(path).is_dir() else Path(path)


def is_pretrained(name: PathLike) -> bool:
    """An agent of the user's own that has such a name goes first."""
    here = Path(name)
    return str(name) in PRETRAINED and not (here.is_file() or (here / AGENT_FILE_NAME).exists())


def load_agent(
    path: Path,
    observer: ObserverChoice | None = None,
    cvar: float = 1.0,
    actions: ActionsChoice | None = None,
) -> LearnedBehavior:
    file = AgentFile.read(path)
    driving, is_graph = file.description.driving, bool(file.description.network.graph_width)
    with naming(agent_path(path)):
        if driving is None:
            raise InputError(
                "it was not trained on a scenario, so it cannot drive: use load_policy"
            )
        observer = driving.make_observer(observer, any_graph=is_graph)
        acting = driving.make_actions(actions)
        _check_outputs(file.description.network, acting)
        return LearnedBehavior(file.policy(cvar), observer, acting, driving.dt)


def load_policy(path: PathLike, *, cvar: float = 1.0) -> NetworkPolicy:
    """The network of an agent file or a run's folder, whatever it was trained on.

    Call it with a batch of observations to get their actions. For a recurrent one, call
    `actions, memory = policy.step(observations, memory)`, with None at first.
    """
    file = AgentFile.read(path)
    with naming(agent_path(path)):
        return file.policy(cvar)


def _check_sizes(weights: dict[str, Weights]) -> None:
    """Of the numbers, which could otherwise overflow into actions that mean nothing."""
    if "scale" in weights and (weights["scale"] < 1 / _LARGEST_STATISTIC).any():
        raise InputError("tensor 'scale' is not positive")
    for name, tensor in weights.items():
        largest = _LARGEST_STATISTIC if name in ("mean", "scale") else _LARGEST_WEIGHT
        if np.abs(tensor).max(initial=0) > largest:
            raise InputError(f"tensor {name!r} must be within ±{largest:g}")


def _check_fit(network: Architecture, driving: Interface) -> None:
    size = len(driving.feature_names)
    if not network.takes(size):
        raise InputError(f"the network does not take the observer's {size} features")
    if "python" not in driving.actions:
        _check_outputs(network, make_actions(driving.actions))


def _check_outputs(network: Architecture, actions: ActionSet) -> None:
    if actions.layout != network.action_space:
        raise InputError("the network's outputs are not those of its action set")
