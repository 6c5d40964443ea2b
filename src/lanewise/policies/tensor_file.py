"""What agent files, demonstrations and checkpoints share: tensors under a JSON description."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from lanewise.common.checks import InputError
from lanewise.fileio.files import replacing
from lanewise.fileio.reading import check_file

Tensors = dict[str, NDArray[Any]]
_TYPES = ("F32", "F64", "I64", "U64", "U8", "BOOL")


class TensorFormat(NamedTuple):
    key: str  # of the safetensors metadata
    title: str
    version: int  # that is written. All earlier ones are read too.
    largest: int  # bytes

    def write(self, path: Path, description: Mapping[str, Any], tensors: Tensors) -> None:
        tensors = {name: np.require(each, requirements="C") for name, each in tensors.items()}
        checksum = _digest(description, tensors)
        text = json.dumps({"format": self.version, **description, "sha256": checksum})
        with replacing(path) as temporary:
            temporary.write_bytes(safetensors.numpy.save(tensors, {self.key: text}))

    def read(self, path: Path) -> tuple[dict[str, Any], Tensors]:
        """Errors about the content leave naming the file to the caller."""
        check_file(path, self.largest)
        try:
            with safetensors.safe_open(path, "numpy") as file:
                description = self._describe(file.metadata() or {})
                names = file.keys()
                if odd := [
                    name for name in names if file.get_slice(name).get_dtype() not in _TYPES
                ]:
                    raise InputError(f"tensor {odd[0]!r} is of a type that lanewise never writes")
                tensors = {name: file.get_tensor(name) for name in names}
        except safetensors.SafetensorError as error:
            raise InputError(f"truncated, or not a safetensors file ({error})") from None
        if description.pop("sha256", None) != _digest(description, tensors):
            raise InputError("it is damaged: its content does not match its checksum")
        return description, tensors

    def _describe(self, metadata: Mapping[str, str]) -> dict[str, Any]:
        if self.key not in metadata:
            found = [f", but {each.title}" for each in FORMATS if each.key in metadata]
            raise InputError(f"not {self.title}{found[0] if found else ''}")
        try:
            description: dict[str, Any] = json.loads(metadata[self.key])
            version = description.pop("format")
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError("its description is damaged") from None
        if type(version) is not int or not 1 <= version <= self.version:
            raise InputError(
                f"format {version!r:.40}, but this lanewise reads up to format "
                f"{self.version}: upgrade it"
            )
        return description


AGENT = TensorFormat("lanewise", "a lanewise agent", 2, 2 * 10**9)
CHECKPOINT = TensorFormat("lanewise-checkpoint", "a run's checkpoint", 1, 20 * 10**9)
DEMONSTRATIONS = TensorFormat("lanewise-demonstrations", "a file of demonstrations", 2, 3 * 10**9)
FORMATS = (AGENT, CHECKPOINT, DEMONSTRATIONS)


def take(tensors: Tensors, name: str, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """A tensor that has to be there, finite, and of this shape and type."""
    if name not in tensors or tensors[name].shape != shape:
        raise InputError(f"tensor {name!r} is missing, or its shape is not {shape}")
    if tensors[name].dtype != dtype:
        raise InputError(f"tensor {name!r} is not {np.dtype(dtype)}")
    if not np.isfinite(tensors[name]).all():
        raise InputError(f"tensor {name!r} is not finite")
    return tensors[name]


def _digest(description: Mapping[str, Any], tensors: Tensors) -> str:
    layout = [[name, str(tensors[name].dtype), tensors[name].shape] for name in sorted(tensors)]
    digest = hashlib.sha256(json.dumps([description, layout]).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
