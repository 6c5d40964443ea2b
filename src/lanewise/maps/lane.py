"""One lane: its two borders and its links."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from lanewise.common.checks import Floats, InputError, finite_array, float_array, whole_number
from lanewise.fileio.reading import LARGEST_NUMBER

SHORTEST_LANE = 0.01  # m
WIDEST_LANE = 50.0  # m
_ID_LISTS = ("successors", "separated_from")
_STRETCH_LISTS = ("solid_left", "solid_right")

Stretch = tuple[float, float]  # m along a lane


@dataclasses.dataclass(frozen=True, eq=False)
class Lane:
    """A lane, driven from the first points of its borders to the last.

    Attributes:
        id: its name, which no other lane of its map has.
        left_border, right_border: (n, 2) in metres. Equal rows face each other across the lane.
        speed_limit: m/s.
        successors: ids of the lanes that begin where this one ends.
        left, right: ids of the neighbours in the same direction. They count wherever they run
            alongside.
        priority: where lanes cross or join, traffic on the higher one goes first.
        elevation: (n,) in metres, or one height for the whole lane. It tells bridges from
            crossings, and does not change how vehicles move.
        separated_from: ids of the lanes that it passes over or under, whatever their elevation.
        solid_left, solid_right: the stretches, each from one `s` to another, along which a solid
            line forbids leaving the lane to that side. They are cut to the lane's length.
    """

    id: str
    left_border: Floats = dataclasses.field(repr=False)
    right_border: Floats = dataclasses.field(repr=False)
    _: dataclasses.KW_ONLY
    speed_limit: float
    successors: Sequence[str] = ()
    left: str | None = None
    right: str | None = None
    priority: int = 0
    elevation: Floats | float = dataclasses.field(default=0.0, repr=False)
    separated_from: Sequence[str] = dataclasses.field(default=(), repr=False)
    solid_left: Sequence[Stretch] = dataclasses.field(default=(), repr=False)
    solid_right: Sequence[Stretch] = dataclasses.field(default=(), repr=False)

    def __post_init__(self) -> None:
        name = f"lane {self.id!r}"
        left = finite_array(f"{name}: left_border", self.left_border, (None, 2))
        right = finite_array(f"{name}: right_border", self.right_border, left.shape)
        if np.abs([left, right]).max(initial=0) > LARGEST_NUMBER:
            raise InputError(f"{name}: coordinates must be within ±{LARGEST_NUMBER:g} m")
        object.__setattr__(self, "left_border", _read_only(left.copy()))
        object.__setattr__(self, "right_border", _read_only(right.copy()))
        heights = finite_array(
            f"{name}: elevation", self.elevation, (len(left),) if np.ndim(self.elevation) else ()
        )
        object.__setattr__(self, "elevation", _read_only(np.full(len(left), heights)))
        whole_number(f"{name}: priority", self.priority, -1000, 1000)
        for field in _ID_LISTS:
            if isinstance(ids := getattr(self, field), str):
                raise InputError(f"{name}: {field} must be a list of ids, not one string")
            object.__setattr__(self, field, tuple(ids))
        if not 0 < self.speed_limit < math.inf:
            raise InputError(f"{name}: speed_limit must be above 0, not {self.speed_limit!r}")
        if self.length < SHORTEST_LANE:
            raise InputError(f"{name} is shorter than {SHORTEST_LANE} m")
        if self.width.max() > WIDEST_LANE:
            raise InputError(f"{name} is wider than {WIDEST_LANE:g} m")
        if _signed_area(self.center, left - right) < 0:
            raise InputError(f"{name}: left_border lies to the right of right_border")
        for field in _STRETCH_LISTS:
            stretches = _within(f"{name}: {field}", getattr(self, field), self.length)
            object.__setattr__(self, field, stretches)

    @classmethod
    def from_center(cls, id: str, center: ArrayLike, width: ArrayLike, **links: Any) -> Self:
        """Make a lane around the centre line `center` (n, 2), in metres.

        `width` is one number of metres, or one for each point. The other keywords are those of
        `Lane`, of which `speed_limit` is required.
        """
        points = finite_array(f"lane {id!r}: center", center, (None, 2))
        if len(points) < 2:
            raise InputError(f"lane {id!r}: center needs at least two points")
        widths = finite_array(
            f"lane {id!r}: width", width, (len(points),) if np.ndim(width) else ()
        )
        half = left_normals(points) * widths[..., None] / 2
        return cls(id, points + half, points - half, **links)

    @functools.cached_property
    def center(self) -> Floats:
        """(n, 2): the centre line, along which `s` is measured."""
        return _read_only((self.left_border + self.right_border) / 2)

    @functools.cached_property
    def width(self) -> Floats:
        """(n,): metres at each point of the centre line."""
        return _read_only(np.hypot(*(self.left_border - self.right_border).T))

    @property
    def length(self) -> float:
        """The metres from its start to its end, along the centre line."""
        return float(self.distances[-1])

    def polygon(self, start: float = 0.0, end: float = math.inf) -> shapely.Polygon:
        """The lane's surface between two values of `s`, which are its two ends by default."""
        along = self.distances
        s = np.concatenate([[start], along[(along > start) & (along < end)], [min(end, along[-1])]])
        left, right = (
            np.column_stack([np.interp(s, along, axis) for axis in border.T])
            for border in (self.left_border, self.right_border)
        )
        return shapely.Polygon(np.concatenate([right, left[::-1]]))

    @functools.cached_property
    def distances(self) -> Floats:
        """Internal: (n,), the value of `s` at each point of the centre line."""
        return distances_along(self.center)


# The arrays that a lane holds or works out, and the shape of each for one point of the lane.
_ARRAYS = {
    **dict.fromkeys(("left_border", "right_border", "center"), (2,)),
    **dict.fromkeys(("elevation", "width", "distances"), ()),
}
_PLAIN_FIELDS = [each.name for each in dataclasses.fields(Lane) if each.name not in _ARRAYS]


def pack_lanes(lanes: Sequence[Lane]) -> tuple[list[Any], Floats]:
    """All that the lanes hold, as data for JSON and one flat array."""
    rows = [[len(lane.center), *(getattr(lane, name) for name in _PLAIN_FIELDS)] for lane in lanes]
    return rows, np.concatenate([getattr(lane, name).ravel() for name in _ARRAYS for lane in lanes])


def unpack_lanes(rows: list[Any], numbers: Floats) -> list[Lane]:
    """The reverse of `pack_lanes`. It skips the checks, which take most of a new lane's time."""
    total = sum(row[0] for row in rows)
    arrays, rest = {}, numbers
    for name, shape in _ARRAYS.items():
        size = total * math.prod(shape)
        arrays[name], rest = rest[:size].reshape(total, *shape), rest[size:]
    lanes, start = [], 0
    for count, *values in rows:
        lanes.append(lane := object.__new__(Lane))
        vars(lane).update(zip(_PLAIN_FIELDS, values, strict=True))
        vars(lane).update({name: array[start : start + count] for name, array in arrays.items()})
        vars(lane).update({name: tuple(getattr(lane, name)) for name in _ID_LISTS})
        vars(lane).update({name: (*map(tuple, getattr(lane, name)),) for name in _STRETCH_LISTS})
        start += count
    return lanes


def distances_along(line: Floats) -> Floats:
    """(n,): metres from the start of a line (n, 2) to each of its points."""
    distances = np.zeros(max(len(line), 1))
    distances[1:] = np.hypot(*(line[1:] - line[:-1]).T).cumsum()
    return distances


def left_normals(line: Floats) -> Floats:
    """(n, 2): unit vectors that point left of a line (n, 2)."""
    tangents = np.gradient(line, axis=0)
    headings = np.arctan2(tangents[:, 1], tangents[:, 0])
    return np.column_stack([-np.sin(headings), np.cos(headings)])


def _within(name: str, stretches: Sequence[Stretch], length: float) -> tuple[Stretch, ...]:
    if isinstance(stretches, tuple | list) and not stretches:
        return ()
    ends = float_array(name, stretches, (None, 2))
    if not (ends[:, 0] <= ends[:, 1]).all():
        raise InputError(
            f"{name}: a stretch goes from a lower s to a higher, not {stretches!r:.80}"
        )
    return tuple((start, end) for start, end in ends.clip(0, length).tolist() if start < end)


def _signed_area(center: Floats, across: Floats) -> float:
    """m², which are positive if the vectors `across` (n, 2) point left of `center` (n, 2)."""
    products = (center[1:] - center[:-1]).T @ (across[1:] + across[:-1])
    return float(products[0, 1] - products[1, 0]) / 2


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array
