"""Keeping stop lines in their places while their lanes are repaired."""

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions
from lanewise.maps.lane import SHORTEST_LANE
from lanewise.maps.raw_lanes import RawLane
from lanewise.maps.signal_linking import FURTHEST_CROSSWALK
from lanewise.maps.signals import Signals, StopLine

_TINY = SHORTEST_LANE * 1.001  # m; the repairs link across a shorter lane


class SignalKeeper:
    """Notes where the lines lie before the repairs, and puts them there again afterwards."""

    def __init__(self, signals: Signals, raw_lanes: Sequence[RawLane]) -> None:
        self._signals = signals
        # The repairs replace a lane's arrays and lists, so a shallow copy keeps the old ones.
        self._before = {raw.id: dataclasses.replace(raw) for raw in raw_lanes if signals.stop_lines}
        self._predecessors = collections.defaultdict(list)
        for raw in self._before.values():
            for id in (*raw.successors, *raw.guesses):
                self._predecessors[id].append(raw.id)

    def on(self, raw_lanes: Sequence[RawLane], omissions: Omissions) -> Signals:
        """The signals of the repaired lanes. A line goes with the lane or turn that it governed."""
        lanes = {raw.id: raw for raw in raw_lanes}
        lights = {light.id: light for light in self._signals.lights}
        lines: dict[StopLine, None] = {}
        for line in self._signals.stop_lines:
            with omissions.skipping("stop lines", f"lane {line.lane}"):
                if line.light is not None and line.light not in lights:
                    raise InputError(f"the file has no light {line.light!r}")
                lines |= dict.fromkeys(self._moved(line, lanes))
        crosswalks = []
        for each in dict.fromkeys(self._signals.crosswalks):
            if abs(complex(*each.start) - raw_lanes[0].center()[0]) > FURTHEST_CROSSWALK:
                omissions.add("crosswalks far from all lanes", f"at {each.start}")
            else:
                crosswalks.append(
                    each if each.light in lights else dataclasses.replace(each, light=None)
                )
        used = {line.light for line in lines} | {each.light for each in crosswalks}
        return Signals([*lines], crosswalks, [lights[id] for id in lights if id in used])

    def _moved(self, line: StopLine, lanes: Mapping[str, RawLane]) -> Iterator[StopLine]:
        if (old := self._before.get(line.lane)) is None:
            return
        if (new := lanes.get(line.lane)) is not None:
            s = min(max(line.s, 0.0), old.length)
            if not np.array_equal(old.left_border, new.left_border):
                s = new.s_of(old.point_at(s))
            turns = [None] if line.toward is None else self._turns(new, [line.toward], lanes)
            yield from (dataclasses.replace(line, s=s, toward=turn) for turn in turns)
        elif old.length < _TINY:
            onward = [line.toward or line.lane]
            for new in (lanes[id] for id in self._predecessors[line.lane] if id in lanes):
                for turn in self._turns(new, onward, lanes):
                    yield dataclasses.replace(line, lane=new.id, s=new.length, toward=turn)

    def _turns(self, lane: RawLane, ids: Iterable[str], lanes: Mapping[str, RawLane]) -> list[str]:
        """The successors that now stand for these: also those beyond a tiny lane or a gap."""
        wanted = list(ids)
        for id in wanted:  # it grows
            if id not in lanes and (old := self._before.get(id)) and old.length < _TINY:
                wanted += [each for each in (*old.successors, *old.guesses) if each not in wanted]
        return [
            id
            for id in lane.successors
            if id in wanted or (id not in self._before and {*lanes[id].successors} & {*wanted})
        ]
