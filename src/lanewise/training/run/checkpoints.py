"""A run's state as named arrays, and its checkpoints.

An object takes part through `state_dict` and `load_state_dict`, or by naming attributes in `saved`.
"""

import warnings
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from lanewise.common.checks import InputError
from lanewise.fileio.reading import naming
from lanewise.policies.tensor_file import CHECKPOINT, Tensors, take
from lanewise.training.run.folder import RunFolder


def state_of(part: Any) -> Tensors:
    """Arrays are shared with `part`, not copied."""
    if hasattr(part, "state_dict"):
        children = part.state_dict()
    elif hasattr(part, "saved"):
        children = {name: getattr(part, name) for name in part.saved}
    else:
        return {"": part.cpu().numpy() if isinstance(part, torch.Tensor) else np.asarray(part)}
    return {
        f"{name}.{inner}".rstrip("."): array
        for name, child in children.items()
        for inner, array in state_of(child).items()
    }


def restore(part: Any, state: Tensors, only: Container[str] | None = None) -> None:
    """`only` chooses among the attributes that `part` names in `saved`."""
    if isinstance(part, nn.Module):
        part.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
    elif hasattr(part, "load_state_dict"):
        part.load_state_dict(state)
    else:
        for name in part.saved:
            if only is None or name in only:
                _restore_attribute(part, name, state)


def _restore_attribute(part: Any, name: str, state: Tensors) -> None:
    old = getattr(part, name)
    if isinstance(old, np.ndarray | torch.Tensor | int | float):
        like = state_of(old)[""]
        array = take(state, name, like.shape, like.dtype)
        if isinstance(old, torch.Tensor):
            setattr(part, name, old.new_tensor(array))
        else:
            setattr(part, name, array if isinstance(old, np.ndarray) else array.item())
    else:
        inner = {key.partition(".")[2]: state[key] for key in state if key.startswith(f"{name}.")}
        restore(old, inner)


def save_checkpoint(folder: RunFolder, steps: int, notes: Any, state: Tensors, keep: int) -> Path:
    path = folder.checkpoint(steps)
    CHECKPOINT.write(path, {"notes": notes}, state)
    # Only a damaged checkpoint can be newer than the one that the run has just reached.
    older = [each for each in folder.checkpoints() if each < path]
    for spare in set(folder.checkpoints()) - {path, *older[: keep - 1]}:
        spare.unlink()
    return path


def load_checkpoint(folder: RunFolder, part: Any) -> tuple[Path, Any]:
    """Restore `part` from the newest checkpoint that is whole. Returns its path and its notes."""
    *newer, oldest = folder.checkpoints()
    for path in (*newer, oldest):
        try:
            with naming(path):
                description, state = CHECKPOINT.read(path)
            break
        except InputError as error:
            if path == oldest:
                raise
            warnings.warn(f"{error}. Going back to the checkpoint before it", stacklevel=1)
    try:
        restore(part, state)
    except (InputError, KeyError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} does not fit {folder.config}: {cause}") from None
    return path, description["notes"]
