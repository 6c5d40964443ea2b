"""The shapes of CommonRoad's obstacles, positions and goals."""

import cmath
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import InputError
from lanewise.fileio.xml import child, child_number
from lanewise.maps.commonroad_elements import read_points

SEMI_TRAILER = "semiTrailerTruckShape"


class Box(NamedTuple):
    """Relative to the state of its obstacle."""

    length: float
    width: float
    center: complex
    turn: float = 0.0


def read_box(shape: Element, may_turn: bool) -> Box:
    """The box around a shape. That of a moving obstacle must point the way it heads."""
    if len(shape) == 1 and shape[0].tag == "rectangle":
        box = _read_rectangle(shape[0])
        if may_turn or box.turn == 0:
            return box
    region = read_region(shape)
    turn = 0.0
    if may_turn and region.area > 0 and shape.find("circle") is None:
        corners = shapely.get_coordinates(shapely.oriented_envelope(region)) @ [1, 1j]
        turn = math.remainder(cmath.phase(max(np.diff(corners), key=abs)), math.pi)
    rear, right, front, left = affinity.rotate(region, -turn, (0, 0), use_radians=True).bounds
    center = complex(rear + front, right + left) / 2 * cmath.rect(1, turn)
    return Box(front - rear, left - right, center, turn)


def read_region(element: Element, lanelets: Iterable[Element] = ()) -> BaseGeometry:
    """The union of the shapes within the element, and of the lanelets that it refers to."""
    parts = [_read_shape(each) for each in _ungrouped(element)]
    for lanelet in lanelets:
        left, right = (read_points(child(lanelet, tag), 2) for tag in ("leftBound", "rightBound"))
        parts.append(shapely.Polygon(np.concatenate([right, left[::-1]])[:, :2]))
    if not parts:
        missing = element.find("lanelet")
        if missing is not None:
            raise InputError(f"<lanelet> refers to {missing.get('ref')}, which the file lacks")
        raise InputError(f"<{element.tag}> is empty")
    return shapely.union_all(shapely.make_valid(parts))


def _ungrouped(element: Element) -> Iterator[Element]:
    groups = [element]
    for group in groups:
        for each in group:
            if each.tag in ("shape", "shapeGroup"):
                groups.append(each)
            elif each.tag != "lanelet":
                yield each


def _read_shape(element: Element) -> BaseGeometry:
    match element.tag:
        case "rectangle":
            return _outline(_read_rectangle(element))
        case "circle":
            center = _read_center(element)
            return shapely.Point(center.real, center.imag).buffer(_size(element, "radius"))
        case "polygon":
            return shapely.Polygon(read_points(element, 3)[:, :2])
        case "truckShape":
            return _outline(_read_truck(element)[0])
        case tag if tag == SEMI_TRAILER:
            return shapely.union_all([_outline(each) for each in _read_semi_trailer(element)])
    raise InputError(
        f"<{element.tag}> is not a <rectangle>, <circle>, <polygon> or a truck's shape"
    )


def _outline(box: Box) -> BaseGeometry:
    outline = shapely.box(-box.length / 2, -box.width / 2, box.length / 2, box.width / 2)
    turned = affinity.rotate(outline, box.turn, (0, 0), use_radians=True)
    return affinity.translate(turned, box.center.real, box.center.imag)


def _read_rectangle(element: Element) -> Box:
    length, width = _size(element, "length"), _size(element, "width")
    center = _read_center(element) - child_number(element, "originXShift", "0")
    return Box(length, width, center, child_number(element, "orientation", "0"))


def _read_truck(element: Element) -> tuple[Box, float]:
    """Its box, and the x of its rear axle, which is the origin unless the file says otherwise."""
    sizes = child(element, "truckDims")
    length = _size(sizes, "length")
    axle = child_number(sizes, "distFromRearToRearAxle") - length / 2  # from the box's centre
    origin = child_number(element, "originXShift", repr(axle))
    return Box(length, _size(sizes, "width"), -origin), axle - origin


def _read_semi_trailer(element: Element) -> tuple[Box, Box]:
    """The truck, and the trailer in line with it."""
    truck, sizes = child(element, "truckShape"), child(element, "trailerDims")
    box, axle = _read_truck(truck)
    hitch = axle + child_number(child(truck, "truckDims"), "distFromRearAxleToHitch")
    front, length = hitch + child_number(sizes, "distFromFrontToHitch"), _size(sizes, "length")
    return box, Box(length, _size(sizes, "width"), front - length / 2)


def _read_center(shape: Element) -> complex:
    center = shape.find("center")
    return 0j if center is None else complex(child_number(center, "x"), child_number(center, "y"))


def _size(shape: Element, tag: str) -> float:
    size = child_number(shape, tag)
    if size <= 0:
        raise InputError(f"<{tag}> of <{shape.tag}> must be above 0, not {size:g}")
    return size
