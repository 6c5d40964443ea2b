"""What is kept of an episode even if it breaks off, or takes its process with it."""

import hashlib
import math
from collections.abc import Sequence

from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.execution.workers import send_note
from lanewise.benchmark.trajectories import pack_steps, record_step
from lanewise.common.native import core

_DIGESTS = 10**11  # a spreadsheet rounds numbers of more digits


class EpisodeLog:
    """Its first entry is the digest of the start. Each of the others is a recorded step."""

    def __init__(self, records_steps: bool) -> None:
        self.entries: list[bytes] = []
        self._records_steps, self._time = records_steps, -math.inf

    def see(self, world: core.World) -> None:
        """A moment that it has seen already is passed over."""
        if not self.entries:
            self._add(b"%d" % start_digest(world))
        if self._records_steps and world.time > self._time:
            self._time = world.time
            self._add(record_step(world))

    def _add(self, entry: bytes) -> None:
        self.entries.append(entry)
        send_note(entry)


def start_digest(world: core.World) -> int:
    """It is equal for worlds with the same trip, whose states agree to two decimals."""
    states = world.states().round(2) + 0.0  # which leaves no -0.0
    start = states.tobytes() + f"{world.ego_id} {world.trip}".encode()
    return int.from_bytes(hashlib.blake2b(start, digest_size=8).digest()) % _DIGESTS


def with_log(episode: EpisodeResult, entries: Sequence[bytes]) -> EpisodeResult:
    if not entries:
        return episode
    start, *steps = entries
    return episode._replace(start=int(start), trajectories=pack_steps(steps) if steps else None)
