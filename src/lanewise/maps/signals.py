"""Stop lines, crosswalks and traffic lights."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self, get_args

import shapely

from lanewise.common.checks import InputError, check_known, finite_array
from lanewise.fileio.reading import LARGEST_NUMBER

# Both in the order of the core's enums.
LightState = Literal["red", "yellow", "green", "green-yield", "off"]
StopKind = Literal["light", "stop", "yield"]
LIGHT_STATES: tuple[LightState, ...] = get_args(LightState)
STOP_KINDS: tuple[StopKind, ...] = get_args(StopKind)

# Whether a file's signals are read. "recorded" also gives a light to each stop line that has none.
SignalChoice = bool | Literal["recorded"]

Point = tuple[float, float]
Phase = tuple[LightState, float]  # and its seconds

LONGEST_CROSSWALK, WIDEST_CROSSWALK = 100.0, 30.0  # m


@dataclasses.dataclass(frozen=True)
class TrafficLight:
    """The signal heads that always show the same state.

    Attributes:
        id: its name, which no other light of its map has.
        cycle: pairs of a state and its seconds, which repeat. The states are "red", "yellow",
            "green", "green-yield" (green, but crossing traffic may have green too) and "off". The
            map makes a plan for the lights that have no cycle.
        offset: the time, in seconds, at which a cycle begins.
    """

    id: str
    cycle: Sequence[Phase] = ()
    offset: float = 0.0

    def __post_init__(self) -> None:
        _check_ids("light", id=self.id)
        name = f"light {self.id!r}"
        try:
            cycle = tuple((str(state), float(seconds)) for state, seconds in self.cycle)
        except (TypeError, ValueError):
            raise InputError(
                f"{name}: cycle must be pairs of a state and its seconds, not {self.cycle!r:.80}"
            ) from None
        for state, seconds in cycle:
            check_known(f"state of {name}", state, LIGHT_STATES)
            if not 0 < seconds <= LARGEST_NUMBER:
                raise InputError(f"{name}: a state must last more than 0 s, not {seconds:g}")
        object.__setattr__(self, "cycle", cycle)
        offset = float(finite_array(f"{name}: offset", self.offset, ()))
        if abs(offset) > LARGEST_NUMBER:
            raise InputError(f"{name}: offset must be within ±{LARGEST_NUMBER:g} s, not {offset:g}")
        object.__setattr__(self, "offset", offset)


@dataclasses.dataclass(frozen=True)
class StopLine:
    """A line across a lane, at which a light or a sign applies. Vehicles stop before it.

    Attributes:
        lane: the id of the lane that it lies on.
        s: metres along that lane.
        kind: "light", "stop" or "yield". Where every way in has "stop", it is an all-way stop.
        toward: the id of the one successor for which it applies, as an arrow does, or None for all.
        light: the id of its `TrafficLight`. A map gives one to each such line that lacks it.
        point: x and y on the lane's centre line, which the map fills in.
    """

    lane: str
    s: float
    kind: StopKind
    _: dataclasses.KW_ONLY
    toward: str | None = None
    light: str | None = None
    point: Point = dataclasses.field(default=(math.nan, math.nan), compare=False)

    def __post_init__(self) -> None:
        _check_ids("stop line", lane=self.lane, toward=self.toward, light=self.light)
        name = f"stop line on lane {self.lane!r}"
        object.__setattr__(self, "s", float(finite_array(f"{name}: s", self.s, ())))
        check_known(f"kind of {name}", self.kind, STOP_KINDS)
        if self.light is not None and self.kind != "light":
            raise InputError(f"{name}: only the kind 'light' has a light, not {self.kind!r}")


@dataclasses.dataclass(frozen=True)
class Crosswalk:
    """A marked crossing for people on foot.

    Attributes:
        start, end: x and y of the two ends of its centre line, at the kerbs.
        width: metres across its stripes.
        light: the id of the `TrafficLight` that tells people when to cross. Without one, they may
            cross at any time, and vehicles give way.
    """

    start: Point
    end: Point
    width: float = 4.0
    _: dataclasses.KW_ONLY
    light: str | None = None

    def __post_init__(self) -> None:
        _check_ids("crosswalk", light=self.light)
        for field in ("start", "end"):
            point = finite_array(f"crosswalk: {field}", getattr(self, field), (2,))
            object.__setattr__(self, field, tuple(point.tolist()))
        name = f"crosswalk from ({self.start[0]:g}, {self.start[1]:g})"
        width = float(finite_array(f"{name}: width", self.width, ()))
        object.__setattr__(self, "width", width)
        if not 1 <= self.length <= LONGEST_CROSSWALK:
            raise InputError(
                f"{name} must be 1 to {LONGEST_CROSSWALK:g} m long, not {self.length:g}"
            )
        if not 0.5 <= width <= WIDEST_CROSSWALK:
            raise InputError(f"{name} must be 0.5 to {WIDEST_CROSSWALK:g} m wide, not {width:g}")

    @property
    def length(self) -> float:
        """The metres from kerb to kerb."""
        return math.dist(self.start, self.end)

    @functools.cached_property
    def polygon(self) -> shapely.Polygon:
        """The rectangle that it covers."""
        return shapely.LineString([self.start, self.end]).buffer(self.width / 2, cap_style="flat")


def _check_ids(name: str, **ids: object) -> None:
    for field, id in ids.items():
        if id is not None and not isinstance(id, str):
            raise InputError(f"{name}: {field} must be text, not {id!r:.80}")


# The fields that are not worked out from others.
_GIVEN = {
    field.name
    for each in (TrafficLight, StopLine, Crosswalk)
    for field in dataclasses.fields(each)
    if field.compare
}


class Signals(NamedTuple):
    """All of a map's."""

    stop_lines: Sequence[StopLine] = ()
    crosswalks: Sequence[Crosswalk] = ()
    lights: Sequence[TrafficLight] = ()

    def to_data(self) -> list[Any]:
        """For JSON."""
        return [
            [{key: value for key, value in vars(each).items() if key in _GIVEN} for each in group]
            for group in self
        ]

    @classmethod
    def from_data(cls, data: list[Any]) -> Self:
        lines, crosswalks, lights = data
        return cls(
            [StopLine(**each) for each in lines],
            [Crosswalk(**each) for each in crosswalks],
            [TrafficLight(**each) for each in lights],
        )


NO_SIGNALS = Signals()
