"""Episode statistics of a whole batch, in the form of Stable-Baselines3's `Monitor`."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor, ResultsWriter

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.files import PathLike
from lanewise.world.outcome import Outcome


class BatchMonitor:
    def __init__(self, size: int, destination: PathLike | None, title: str) -> None:
        self._start = time.time()
        self._returns = np.zeros(size)
        self._lengths = np.zeros(size, np.int64)
        self._writer: ResultsWriter | None = None
        if destination is not None:
            self._writer = ResultsWriter(
                str(_new_file(destination)),
                header={"t_start": self._start, "env_id": title},
                extra_keys=("outcome", "is_success"),
            )

    def reset(self) -> None:
        self._returns[:] = self._lengths[:] = 0

    def add(self, rewards: Floats) -> None:
        self._returns += rewards
        self._lengths += 1

    def finish(self, index: int, outcome: Outcome) -> dict[str, Any]:
        """Log the episode of one environment, and return it as `info["episode"]`."""
        # Built-in types only: a saved model holds its latest episodes.
        episode: dict[str, Any] = {
            "r": round(self._returns.item(index), 6),
            "l": self._lengths.item(index),
            "t": round(time.time() - self._start, 6),
            "outcome": str(outcome),
            "is_success": outcome == Outcome.SUCCESS,
        }
        self._returns[index] = self._lengths[index] = 0
        if self._writer is not None:
            self._writer.write_row(episode)
        return episode

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()


def _new_file(destination: PathLike) -> Path:
    """Create the file here, because SB3's writer would overwrite an earlier run's."""
    if not isinstance(destination, str | os.PathLike):
        raise InputError(f"monitor must be the path of a folder, not {destination!r:.80}")
    path = Path(destination)
    if not path.name.endswith(Monitor.EXT):
        path /= Monitor.EXT
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        cause = "it exists; delete it or choose another" if os.path.lexists(path) else error
        raise InputError(f"monitor: cannot create {path}: {cause}") from None
    return path
