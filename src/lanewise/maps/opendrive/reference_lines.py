"""The plan view: the curves along which roads are laid out. A point is the complex x + iy."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from lanewise.common.checks import Floats, InputError, check_known
from lanewise.fileio.xml import number
from lanewise.maps.map import LARGEST_EXTENT
from lanewise.maps.opendrive.tables import Indices, Lookup
from lanewise.maps.raw_lanes import Points

_NO_LENGTH = 1e-6  # m
_MOST_TURN = 64.0  # rad in one geometry; the quadrature below is exact to rounding up to there
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)
_CUBIC_STEPS = 128  # of the table that turns a cubic's arc length into its parameter


class Geometry(NamedTuple):
    """A clothoid, of which lines and arcs are special cases, or a cubic curve."""

    s: float
    length: float
    origin: complex
    heading: float
    curvature: float = 0.0  # 1/m at the start
    sharpness: float = 0.0  # 1/m², its change
    cubic: tuple[complex, ...] = ()  # u + iv, by rising powers of a parameter from 0 to 1
    ends_early: bool = False  # at `length` along the cubic, before the parameter reaches 1


def read_geometry(element: Element) -> Geometry:
    s, length = number(element, "s"), number(element, "length")
    if abs(length) < _NO_LENGTH:  # what rounding leaves, often with a shape that is not a number
        length = 0.0
    if not 0 <= length <= LARGEST_EXTENT - abs(s):
        raise InputError(
            f"<geometry> s and length must be from 0 to {LARGEST_EXTENT:g} m together, "
            f"not {s:g} and {length:g}"
        )
    origin = complex(number(element, "x"), number(element, "y"))
    line = Geometry(s, length, origin, number(element, "hdg"))
    if not length:
        return line
    for shape in element:
        match shape.tag:
            case "line":
                return line
            case "arc":
                return _bent(line, number(shape, "curvature"), number(shape, "curvature"))
            case "spiral":
                return _bent(line, number(shape, "curvStart"), number(shape, "curvEnd"))
            case "poly3":
                a, b, c, d = (1j * number(shape, name) for name in "abcd")
                return line._replace(cubic=_scaled([a, 1 + b, c, d], length), ends_early=True)
            case "paramPoly3":
                span = shape.get("pRange", "normalized").lower()
                check_known("<paramPoly3> pRange", span, ("normalized", "arclength"))
                terms = [complex(number(shape, f"{k}U"), number(shape, f"{k}V")) for k in "abcd"]
                return line._replace(cubic=_scaled(terms, length if span == "arclength" else 1))
    raise InputError("<geometry> has no <line>, <arc>, <spiral>, <poly3> or <paramPoly3>")


def _bent(line: Geometry, first: float, last: float) -> Geometry:
    if max(abs(first), abs(last)) * line.length > _MOST_TURN:
        raise InputError(f"<geometry> length times curvature may be at most {_MOST_TURN:g} rad")
    return line._replace(curvature=first, sharpness=(last - first) / line.length)


def _scaled(terms: list[complex], span: float) -> tuple[complex, ...]:
    return tuple(term * span**power for power, term in enumerate(terms))


class ReferenceLines:
    """Those of all roads, which are known by their index."""

    def __init__(self, roads: Sequence[Sequence[Geometry]]) -> None:
        geometries = [each for road in roads for each in road]
        self._starts = np.array([each.s for each in geometries])
        self._origins = np.array([each.origin for each in geometries])
        self._headings = np.array([each.heading for each in geometries])
        self._curvatures = np.array([each.curvature for each in geometries])
        self._sharpness = np.array([each.sharpness for each in geometries])
        self._find = Lookup([len(road) for road in roads], self._starts)
        is_cubic = np.array([bool(each.cubic) for each in geometries])
        self._cubic_rows = np.where(is_cubic, np.cumsum(is_cubic) - 1, -1)
        self._cubics = _CubicCurves([geometries[k] for k in np.flatnonzero(is_cubic)])

    def __call__(self, roads: Indices, anchors: Floats, s: Floats) -> tuple[Points, Points]:
        """Points and unit tangents at `s` (n, m), each row on the geometry at its anchor (n,)."""
        rows = self._find(roads, anchors)
        ds = s - self._starts[rows, None]
        points, turns = _clothoids(self._curvatures[rows, None], self._sharpness[rows, None], ds)
        on_cubic = self._cubic_rows[rows] >= 0
        if on_cubic.any():
            points[on_cubic], turns[on_cubic] = self._cubics(
                self._cubic_rows[rows[on_cubic]], ds[on_cubic]
            )
        headings = self._headings[rows, None]
        points = self._origins[rows, None] + points * np.exp(1j * headings)
        return points, np.exp(1j * (headings + turns))


def roads_with_gaps(roads: Sequence[Sequence[Geometry]], widest: float) -> list[int]:
    """The indices of those in which a geometry starts further than this from the last one's end."""
    joints = [
        (index, before.s, after.s, after.origin)
        for index, road in enumerate(roads)
        for before, after in itertools.pairwise(road)
    ]
    if not joints:
        return []
    indices, anchors, s, origins = (np.array(column) for column in zip(*joints, strict=True))
    ends, _ = ReferenceLines(roads)(indices, anchors, s[:, None])
    return sorted(set(indices[np.abs(ends[:, 0] - origins) > widest].tolist()))


def _clothoids(curvature: Floats, sharpness: Floats, ds: Floats) -> tuple[Points, Floats]:
    """Points and headings (n, m) of curves that leave the origin along the x axis."""
    turns = ds * (curvature + ds * sharpness / 2)
    points: Points = ds * np.sinc(turns / (2 * np.pi)) * np.exp(0.5j * turns)  # an arc's chord
    spirals = np.flatnonzero(sharpness)
    if len(spirals):
        curvature, sharpness, ds = curvature[spirals], sharpness[spirals], ds[spirals]
        points[spirals] = sum(
            weight / 2 * ds * np.exp(1j * share * ds * (curvature + share * ds * sharpness / 2))
            for share, weight in zip((_NODES + 1) / 2, _WEIGHTS, strict=True)
        )
    return points, turns


class _CubicCurves:
    """Cubic curves by arc length, to which their own parameter is not proportional."""

    def __init__(self, geometries: Sequence[Geometry]) -> None:
        self._terms = np.array([each.cubic for each in geometries]).reshape(-1, 4).T[..., None]
        self._lengths = np.array([each.length for each in geometries])[:, None]
        steps = np.linspace(0, 1, _CUBIC_STEPS + 1)
        _, b, c, d = self._terms
        middles = (steps[1:] + steps[:-1]) / 2
        arcs = np.abs(b + middles * (2 * c + middles * 3 * d)) / _CUBIC_STEPS + 1e-12
        along = np.cumsum(np.pad(arcs, ((0, 0), (1, 0))), axis=1)
        ends_early = np.array([each.ends_early for each in geometries], dtype=bool)[:, None]
        self._shares = np.where(ends_early, self._lengths / along[:, -1:], 1.0)
        # One rising table for all curves: curve k has the keys from 2k to 2k + 1.
        self._keys = (2 * np.arange(len(geometries))[:, None] + along / along[:, -1:]).ravel()
        self._parameters = np.tile(steps, len(geometries))

    def __call__(self, rows: Indices, ds: Floats) -> tuple[Points, Floats]:
        shares = np.clip(ds / self._lengths[rows] * self._shares[rows], 0, 1)
        p = np.interp(2 * rows[:, None] + shares, self._keys, self._parameters)
        a, b, c, d = self._terms[:, rows]
        inside = np.clip(p, 1e-6, 1 - 1e-6)  # the derivative may vanish at the very ends
        return a + p * (b + p * (c + p * d)), np.angle(b + inside * (2 * c + inside * 3 * d))
