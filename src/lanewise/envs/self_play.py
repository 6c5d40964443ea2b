"""A batch of worlds in which the caller drives all the cars that an episode starts with."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.envs.batch import Batch, Flags
from lanewise.envs.spec import EnvSpec
from lanewise.world.world import World

_IMPERFECTIONS = ("observation_noise", "action_noise", "action_delay")


class SelfPlayBatch(Batch):
    """The ego has the first seat. The rows of seats without a player are zeros."""

    _kind = core.SelfPlay
    native: core.SelfPlay

    def __init__(self, spec: EnvSpec, size: int, threads: int) -> None:
        check_playable(spec)
        super().__init__(spec, size, threads)

    @staticmethod
    def seats_of(spec: EnvSpec) -> int:
        return max(each.seats for each in spec.scenarios)

    def player_ids(self) -> NDArray[np.int64]:
        """Each row's vehicle, up to the step that ends its drive, and otherwise -1."""
        return self.native.player_ids()

    def _players(self, chosen: Flags) -> Iterator[tuple[int, World, int]]:
        ids = self.player_ids()
        for index in np.flatnonzero(chosen).tolist():
            world = self.world(index)
            for row in range(index, self.rows, self.size):
                if ids[row] >= 0:
                    yield row, world, int(ids[row])


def check_playable(spec: EnvSpec) -> None:
    for scenario, label in zip(spec.scenarios, spec.labels(), strict=True):
        for field in _IMPERFECTIONS:
            if getattr(scenario, field):
                raise InputError(
                    f"{field} hampers the ego alone, so it cannot be used where all cars learn"
                )
        if scenario.seats == 1:
            raise InputError(f"{label} generates no cars beside the ego, so it has one player only")
