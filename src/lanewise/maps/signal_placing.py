"""From the lights, signs and painted lines that a file names to stop lines on its raw lanes."""

import collections
import functools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import shapely

from lanewise.common.checks import Floats
from lanewise.maps.raw_lanes import WIDEST_GAP, RawLane
from lanewise.maps.signals import STOP_KINDS, StopKind, StopLine

Turn = Literal["left", "straight", "right"]
ALL_TURNS: frozenset[Turn] = frozenset(("left", "straight", "right"))
Paint = Mapping[str, Sequence[float]]  # by lane: the values of s at which lines cross it

# Omissions that several formats share.
BARE_LINES = "stop lines without a light or a sign"
IDLE_LIGHTS = "traffic lights that govern no lane"

_SAME_PLACE = 15.0  # m along a way, within which two signals mean the same stop
_TOUCHING = 0.5  # m between a painted line and a lane's end
_ACROSS = math.cos(math.radians(40))  # a lane that runs more nearly along a line does not cross it
_TURN_LENGTH, _TURN_ANGLE = 25.0, math.radians(40)  # m, and what a turn bends by within them


class Place(NamedTuple):
    lane: str
    s: float
    toward: str | None = None


class StopLinePlacer:
    """Collects stop lines, and answers the questions about the lanes that placing them raises."""

    def __init__(self, raw_lanes: Iterable[RawLane]) -> None:
        self.lanes = {raw.id: raw for raw in raw_lanes}
        self._wanted: list[StopLine] = []

    def add(self, place: Place, kind: StopKind, light: str | None = None) -> None:
        self._wanted.append(StopLine(place.lane, place.s, kind, toward=place.toward, light=light))

    def stop_lines(self) -> list[StopLine]:
        """One for each stop. A light overrides a sign, and an arrow overrides a round light."""
        kept: dict[str, list[StopLine]] = collections.defaultdict(list)
        for line in sorted(self._wanted, key=_rank):
            turns: Sequence[str | None] = self.successors(line.lane)
            if line.toward or not turns:
                turns = [line.toward]
            free = [turn for turn in turns if not self._is_governed(line, turn, kept)]
            kept[line.lane] += [
                StopLine(line.lane, line.s, line.kind, toward=turn, light=line.light)
                for turn in (free if len(free) < len(turns) else [line.toward])
            ]
        return [line for lane in self.lanes if lane in kept for line in kept[lane]]

    def successors(self, lane: str) -> list[str]:
        raw = self.lanes[lane]
        guessed = [id for id in raw.guesses if id in self.lanes and self._meets(raw, id)]
        return [*(id for id in raw.successors if id in self.lanes), *guessed]

    @functools.cached_property
    def predecessors(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {id: [] for id in self.lanes}
        for id in self.lanes:
            for onward in self.successors(id):
                found[onward].append(id)
        return found

    def direction_at(self, lane: str, s: float) -> complex:
        """A unit vector."""
        chord = self.lanes[lane].point_at(s + 1) - self.lanes[lane].point_at(s - 1)
        return chord / abs(chord) if chord else 1

    def turns(self, lane: str, successor: str) -> set[Turn]:
        """Which ways one can turn by that successor, judged by where it heads."""
        before = self.direction_at(lane, self.lanes[lane].length)
        found: set[Turn] = set()
        reached = self._ahead(Place(successor, 0), _TURN_LENGTH, passes_joins=False)
        for id, start in reached.items():
            if reached.keys().isdisjoint(self.successors(id)):
                # A long lane is the road beyond the junction.
                s = min(self.lanes[id].length, 2 * _TURN_LENGTH - start)
                found.add(_turn_by(float(np.angle(self.direction_at(id, s) / before))))
        return found

    def by_arrows(self, place: Place, arrows: Collection[Turn]) -> list[Place]:
        """The place once for each successor that the arrows point to."""
        if place.toward or ALL_TURNS.issubset(arrows):
            return [place]
        turns = {id: self.turns(place.lane, id) for id in self.successors(place.lane)}
        chosen = [place._replace(toward=id) for id in turns if not turns[id].isdisjoint(arrows)]
        return chosen or [place]

    def crossings(self, line: Floats) -> dict[str, float]:
        """By lane: the `s` at which a painted line (n, 2) crosses it."""
        painted = shapely.LineString(line)
        along = complex(*(line[-1] - line[0]))
        found = {}
        for index in sorted(self._centers.query(painted, "dwithin", _TOUCHING)):
            center, id = self._centers.geometries[index], self._ids[index]
            s = center.project(shapely.get_point(shapely.shortest_line(center, painted), 0))
            if abs((along / self.direction_at(id, s)).real) <= _ACROSS * abs(along):
                found[id] = s
        return found

    def approach_across(self, line: Floats) -> list[Place]:
        """Where a painted line (n, 2) crosses the lanes of the direction that most of them have."""
        crossed = self.crossings(line)
        along = complex(*(line[-1] - line[0]))
        sides: dict[bool, list[Place]] = {True: [], False: []}
        for id, s in crossed.items():
            if crossed.keys().isdisjoint(self.predecessors[id]):
                sides[(along / self.direction_at(id, s)).imag > 0].append(Place(id, s))
        return max(sides.values(), key=len)

    def at_paint(self, place: Place, paint: Paint, behind: float, ahead: float) -> list[Place]:
        """The painted lines on the way through a place, up to so many metres from it."""
        own = [s for s in paint.get(place.lane, ()) if -behind <= s - place.s <= ahead]
        if own:
            return [place._replace(s=min(own, key=lambda s: abs(s - place.s)))]
        return self._paint_behind(place, paint, behind) or self._paint_ahead(place, paint, ahead)

    def _paint_behind(self, place: Place, paint: Paint, reach: float) -> list[Place]:
        found = []
        for id, (end, onward) in self._behind(place, reach).items():
            s = max(paint.get(id, ()), default=-math.inf)
            if end + self.lanes[id].length - s <= reach and (
                onward == place.lane or onward not in paint
            ):
                found.append(Place(id, s, onward if len(self.successors(id)) > 1 else None))
        return found

    def _paint_ahead(self, place: Place, paint: Paint, reach: float) -> list[Place]:
        """Only if each successor has a line, since none may get past without one."""
        left = reach - (self.lanes[place.lane].length - place.s)
        onward = [place.toward] if place.toward else self.successors(place.lane)
        found = [Place(id, min(paint.get(id, ()), default=math.inf)) for id in onward]
        return found if all(each.s <= left for each in found) else []

    def _is_governed(
        self, line: StopLine, turn: str | None, kept: Mapping[str, list[StopLine]]
    ) -> bool:
        """Whether one who takes this turn has another line to heed at about the same place."""
        return any(abs(distance) <= _SAME_PLACE for distance in self._distances(line, turn, kept))

    def _distances(
        self, line: StopLine, turn: str | None, kept: Mapping[str, list[StopLine]]
    ) -> Iterator[float]:
        yield from (each.s - line.s for each in kept[line.lane] if each.toward in (None, turn))
        if line.kind == "light":  # Two lights in a row may differ.
            return
        for id, (end, onward) in self._behind(Place(line.lane, line.s), _SAME_PLACE).items():
            start = end + self.lanes[id].length
            yield from (start - each.s for each in kept[id] if each.toward in (None, onward))
        rest = self.lanes[line.lane].length - line.s
        for id, start in self._ahead(Place(turn, -rest), _SAME_PLACE).items() if turn else ():
            yield from (start + each.s for each in kept[id])

    def _behind(self, place: Place, reach: float) -> dict[str, tuple[float, str]]:
        """The lanes that lead to a place: the metres from each one's end, and its next lane."""
        found: dict[str, tuple[float, str]] = {}
        pending = collections.deque([(place.lane, place.s)])
        while pending:
            onward, distance = pending.popleft()
            for id in self.predecessors[onward] if distance <= reach else ():
                if id not in found and id != place.lane:
                    found[id] = distance, onward
                    pending.append((id, distance + self.lanes[id].length))
        return found

    def _ahead(self, place: Place, reach: float, passes_joins: bool = True) -> dict[str, float]:
        """A place's lane and those that follow it, with the metres to the start of each."""
        found = {place.lane: -place.s}
        pending = collections.deque(found)
        while pending:
            lane = pending.popleft()
            end = found[lane] + self.lanes[lane].length
            for id in self.successors(lane) if end <= reach else ():
                if id not in found and (passes_joins or len(self.predecessors[id]) == 1):
                    found[id] = end
                    pending.append(id)
        return found

    def _meets(self, raw: RawLane, id: str) -> bool:
        return bool(abs(raw.center()[-1] - self.lanes[id].center()[0]) <= WIDEST_GAP)

    @functools.cached_property
    def _ids(self) -> list[str]:
        return list(self.lanes)

    @functools.cached_property
    def _centers(self) -> shapely.STRtree:
        centers = ((raw.left_border + raw.right_border) / 2 for raw in self.lanes.values())
        return shapely.STRtree([shapely.LineString(each) for each in centers])


def _rank(line: StopLine) -> tuple[int, bool, float]:
    return STOP_KINDS.index(line.kind), line.toward is None, -line.s


def _turn_by(angle: float) -> Turn:
    if abs(angle) < _TURN_ANGLE:
        return "straight"
    return "left" if angle > 0 or angle < -0.9 * math.pi else "right"  # as which a U-turn counts
