"""A batch of worlds in which the caller drives all the cars that an episode starts with."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lanewise._checks import InputError
from lanewise._native import core
from lanewise.envs.batch import Batch, Flags
from lanewise.envs.task import Task
from lanewise.world.world import World

_IMPERFECTIONS = ("observation_noise", "action_noise", "action_delay")


class SelfPlayBatch(Batch):
    """The ego has the first seat. The rows of seats without a player are zeros."""

    _kind = core.SelfPlay
    _native: core.SelfPlay

    def __init__(self, task: Task, size: int, threads: int) -> None:
        check_playable(task)
        super().__init__(task, size, threads)

    @staticmethod
    def seats_of(task: Task) -> int:
        return max(each._layout.traffic.seats() for each in task.scenarios)

    def player_ids(self) -> NDArray[np.int64]:
        """Each row's vehicle, up to the step that ends its drive, and otherwise -1."""
        return self._native.player_ids()

    def _players(self, chosen: Flags) -> Iterator[tuple[int, World, int]]:
        ids = self.player_ids()
        for index in np.flatnonzero(chosen).tolist():
            world = self.world(index)
            for row in range(index, self.rows, self.size):
                if ids[row] >= 0:
                    yield row, world, int(ids[row])


def check_playable(task: Task) -> None:
    for scenario, label in zip(task.scenarios, task.labels(), strict=True):
        for field in _IMPERFECTIONS:
            if getattr(scenario, field):
                raise InputError(
                    f"{field} hampers the ego alone, so it cannot be used where all cars learn"
                )
        if scenario._layout.traffic.seats() == 1:
            raise InputError(f"{label} generates no cars beside the ego, so it has one player only")
