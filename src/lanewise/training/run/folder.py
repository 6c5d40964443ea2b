"""A run's folder, which one process at a time may write."""

import contextlib
import importlib.metadata
import json
import platform
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Final

from lanewise.common.checks import InputError
from lanewise.fileio.documents import LARGEST_DOCUMENT, read_document, write_document
from lanewise.fileio.outputs import claiming_folder
from lanewise.fileio.reading import check_file, naming
from lanewise.fileio.temporaries import remove_leftovers
from lanewise.policies.agent_file import AGENT_FILE_NAME
from lanewise.training.experiment.experiment_file import EXPERIMENT_FORMAT

FORMAT: Final = 1  # of run.json and progress.csv
_PACKAGES = ("lanewise", "torch", "numpy", "gymnasium")


class RunFolder:
    """The paths of a run's files, and the writing of its config.json and run.json."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.record = path / "run.json"
        self.progress = path / "progress.csv"
        self.agent = path / AGENT_FILE_NAME
        self._checkpoints = path / "checkpoints"

    @property
    def holds_run(self) -> bool:
        return self.config.is_file() and self._is_ours()

    def check_free(self) -> None:
        """A run that failed before it had learned anything may be replaced."""
        parts = [self.agent, self.progress, *self.checkpoints()]
        if self._is_ours():
            if any(each.exists() for each in parts):
                raise InputError(
                    f"{self.path} holds a run: resume it, or train into another folder"
                )
        elif found := [each for each in (*parts, self.config, self.record) if each.exists()]:
            raise InputError(f"{found[0]} exists already: move it, or train into another folder")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out of the folder, and remove what a killed one left half written."""
        with claiming_folder(self.path, "run"):
            remove_leftovers(self._checkpoints)
            yield

    def checkpoints(self) -> list[Path]:
        """The newest first."""
        return sorted(self._checkpoints.glob(f"{'[0-9]' * 12}.safetensors"), reverse=True)

    def checkpoint(self, steps: int) -> Path:
        return self._checkpoints / f"{steps:012}.safetensors"

    def read_record(self) -> dict[str, Any]:
        with naming(self.record):
            return read_document(self.record, "a run's record", FORMAT)

    def begin(
        self, config: Mapping[str, Any], rewards: Any, labels: Sequence[str], is_resumed: bool
    ) -> None:
        versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
        versions |= {"python": platform.python_version(), "machine": platform.machine()}
        if is_resumed and (before := self.read_record().get("versions")) != versions:
            warnings.warn(
                f"{self.path} ran with {before}, so it may not end as an uninterrupted run would",
                stacklevel=1,
            )
        record = {"versions": versions, "seed": config["seed"], "rewards": rewards}
        write_document(self.record, FORMAT, record | {"labels": labels, "result": None})
        write_document(self.config, EXPERIMENT_FORMAT, config)

    def finish(self, result: Mapping[str, Any]) -> None:
        write_document(self.record, FORMAT, self.read_record() | {"result": result})

    def _is_ours(self) -> bool:
        """Other tools call their files run.json too."""
        try:
            check_file(self.record, LARGEST_DOCUMENT)
            return "lanewise" in json.loads(self.record.read_bytes())["versions"]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return False
