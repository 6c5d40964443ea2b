"""The connection to a Ray cluster, for training and for benchmarks."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError
from lanewise.common.extras import import_extra
from lanewise.common.local_modules import local_modules


@contextlib.contextmanager
def connected_ray(address: str) -> Iterator[Any]:
    """The module `ray`. If it is connected already, that connection is used, and left open."""
    if not isinstance(address, str) or not address:
        raise InputError(f"ray is the address of a cluster, such as 'auto', not {address!r:.80}")
    ray = import_extra("ray", "ray")
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            sent = {_top_level_path(name, path) for name, path in local_modules().items()}
            try:
                ray.init(
                    address,
                    runtime_env={"py_modules": sorted(sent)} if sent else None,
                    logging_level=logging.WARNING,
                )
            except (ConnectionError, ValueError) as error:
                raise InputError(f"no Ray cluster at {address!r}: {error}") from None
            stack.callback(ray.shutdown)
        yield ray


def _top_level_path(name: str, path: Path) -> str:
    """The file of a module in the current folder, or the folder of its package."""
    return str(Path(name.partition(".")[0]).resolve() if path.parent != Path.cwd() else path)
