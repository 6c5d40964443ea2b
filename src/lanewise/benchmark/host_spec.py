"""A scenario of another simulator, as a benchmark holds it and sends it to its workers."""

import os
import sys
from pathlib import Path
from typing import Any

from lanewise.benchmark.execution.errors import describe_error
from lanewise.common.checks import InputError, duration_in_seconds
from lanewise.common.extras import MissingExtra
from lanewise.hosts.registry import HostChoice, find_host


class HostSpec:
    """It is pickled as the host and the name, so that each worker makes its own `scenario`."""

    def __init__(self, host: HostChoice, name: Any) -> None:
        kind = find_host(host)
        if not isinstance(name, str | os.PathLike):
            raise InputError(
                "in a host, a scenario is a name that the host knows, and has no fields"
            )
        self.host = host
        self.host_label = host if isinstance(host, str) else host.__name__
        self.name = self.label = os.fspath(name)
        self._files: list[Any] = []
        if (path := Path(name)).suffix and os.path.isfile(path):  # noqa: PTH113 (Path raises on a long text)
            self.name, self.label = str(path.resolve()), path.name
            self._files.append(self.name)
        try:
            self.scenario = kind(self.name)
        except (InputError, MissingExtra):
            raise
        except Exception as error:
            cause = describe_error(error)
            raise InputError(f"{kind.__name__}({self.name!r}) failed: {cause}") from None
        duration_in_seconds(f"{kind.__name__}.dt", getattr(self.scenario, "dt", None))
        files = self.scenario.files
        if not isinstance(files, list | tuple | set | frozenset) or not all(
            isinstance(each, str | os.PathLike) for each in files
        ):
            raise InputError(f"{kind.__name__}.files must be a list of paths, not {files!r:.80}")

    def files(self) -> set[Path]:
        """The files that its episodes depend on, the source of its class among them."""
        source = getattr(sys.modules.get(type(self.scenario).__module__), "__file__", None)
        return {Path(each) for each in (*self._files, *self.scenario.files, source) if each}

    def to_dict(self) -> dict[str, Any]:
        return {"host": self.host_label, "name": self.name}

    def __reduce__(self) -> tuple[Any, ...]:
        return HostSpec, (self.host, self.name)
