"""`save_agent`: an agent file from a torch module that was trained anywhere."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lanewise.behaviors.actions import ActionsChoice, make_actions
from lanewise.common.checks import duration_in_seconds
from lanewise.fileio.files import PathLike
from lanewise.fileio.outputs import claim_file
from lanewise.observers.making import ObserverChoice, make_observer
from lanewise.policies.agent_file import AgentFile, Description
from lanewise.policies.architecture import ENCODER, Architecture
from lanewise.policies.interface import Interface

if TYPE_CHECKING:
    from torch import nn

_MARK = b'"__metadata__":{"lanewise":'


def save_agent(
    path: PathLike,
    module: "nn.Module",
    observer: ObserverChoice = "frenet",
    actions: ActionsChoice = "macro",
    dt: float = 0.2,
) -> None:
    """Make an agent file of a torch module. It needs the extra `onnx`.

    The file holds the module as an ONNX graph, so it runs no code, and needs neither torch nor the
    module's class.

    Args:
        path: The .safetensors file to write. An agent file there is replaced.
        module: It takes a batch of observations as tensors. For discrete actions it returns a
            score for each, of which the highest is taken, or else the actions. For continuous ones
            it returns the actions. For a `Dict` or `Tuple` it returns that for each part. It is
            saved as it is in eval mode, and must keep no state between calls.
        observer, actions: Those that it was trained with, or their names.
        dt: The seconds between its decisions.

    Raises:
        ValueError: If the module's outputs do not fit the actions, if ONNX cannot express it, or
            if there is another kind of file at `path`.
    """
    from lanewise.training.networks.onnx_module import OnnxModule  # these import torch
    from lanewise.training.networks.scoring import Scoring

    seeing, acting = make_observer(observer), make_actions(actions)
    driving = Interface.of(seeing, acting, duration_in_seconds("dt", dt))
    claim_file(Path(path), "an agent file", _MARK)
    name = type(module).__name__
    whole = OnnxModule(Scoring(module, acting.layout), seeing.space, name)
    network = Architecture(
        features=len(driving.feature_names),
        action_space=acting.layout,
        hidden_sizes=(),
        encoder=name,
        encoder_width=whole.width(),
    )
    weights = {ENCODER: np.frombuffer(whole.graph(), np.uint8)}
    AgentFile(Description(network=network, driving=driving), weights).write(Path(path))
