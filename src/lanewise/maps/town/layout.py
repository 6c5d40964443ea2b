"""Where streets run and meet: a distorted grid, with some streets left out and others added."""

import cmath
import collections
import dataclasses
import functools
import itertools
import math
from random import Random
from typing import Any

from lanewise.maps.town.plan import Junction, Road, Street, UnfitError

Node = tuple[int, int]  # a column and a row

_GRIDS = {(2, 2): 2, (3, 2): 6, (4, 2): 2, (3, 3): 2}  # and how often each is drawn
_FEWEST_JUNCTIONS, _MOST_JUNCTIONS = 4, 8
_MOST_ARMS = 5
_BLOCKS = 62.0, 210.0  # m from centre to centre, at least and at most
_CRAMPED_BLOCKS = 42.0, 150.0  # the same
_CRAMPED_WIDENING = 0.3  # m, since such lanes get no wider in their junctions
_SHARPEST_CORNER = math.radians(42)
_KILOMETRES_AN_HOUR = 1 / 3.6  # m/s


@dataclasses.dataclass(eq=False)
class _Link:
    nodes: list[Node | None]  # at its two ends; None is outside the town
    points: list[complex]
    road: Road

    def reversed(self) -> "_Link":
        road = dataclasses.replace(self.road, lanes=self.road.lanes[::-1])
        return _Link(self.nodes[::-1], self.points[::-1], road)


def lay_out(draw: Random, is_cramped: bool) -> tuple[list[Street], list[Junction]]:
    links = _without_through_nodes(_grid(draw, is_cramped))
    streets, arms = [], collections.defaultdict(list)
    for number, link in enumerate(links):
        streets.append(Street(f"street{number}", link.road, *_course(draw, link)))
        for node, arm in zip(link.nodes, streets[-1].arms, strict=True):
            if node is not None:
                arms[node].append(arm)
    junctions = [
        Junction(f"junction{number}", own[0].street.points[-own[0].end], own)
        for number, own in enumerate(arms.values())
    ]
    if not _FEWEST_JUNCTIONS <= len(junctions) <= _MOST_JUNCTIONS:
        raise UnfitError("too few or too many junctions")
    if any(len(each.arms) > _MOST_ARMS for each in junctions):
        raise UnfitError("a junction has too many arms")
    if any(angle < _SHARPEST_CORNER for each in junctions for *_, angle in each.corners):
        raise UnfitError("two streets meet at too sharp an angle")
    _check_ways(streets, junctions)
    return streets, junctions


def _road(draw: Random, is_main: bool, is_cramped: bool) -> Road:
    if is_main:
        counts = {(1, 1): 10, (2, 2): 6, (1, 2): 1.5, (3, 3): 1, (0, 2): 1.2, (0, 3): 0.4}
        limits = {30: 0.5, 50: 6, 60: 2, 70: 1.5}
    else:
        counts, limits = {(1, 1): 10, (0, 1): 2, (0, 2): 0.5}, {30: 1, 50: 1}
    lanes = draw.choices([*counts], [*counts.values()])[0][:: draw.choice((1, -1))]
    takes_lorries = not is_cramped and (is_main or draw.random() < 0.25)
    width = (
        draw.uniform(3.3 if max(lanes) > 1 else 3.15, 3.8)
        if takes_lorries
        else draw.uniform(2.8, 3.5)
    )
    width += _CRAMPED_WIDENING * is_cramped
    has_median = is_main and min(lanes) > 0 and draw.random() < 0.15 + 0.25 * (max(lanes) - 1)
    return Road(
        (lanes[0], lanes[1]),
        max(width, 3.5) if has_median or sum(lanes) == 1 else width,
        draw.uniform(1.5, 5) if has_median else 0.0,
        draw.choices([*limits], [*limits.values()])[0] * _KILOMETRES_AN_HOUR,
        is_main,
        takes_lorries,
        is_cramped,
    )


def _grid(draw: Random, is_cramped: bool) -> list[_Link]:
    """Each row and each column is one road, which may go on out of the town at either end."""
    size = draw.choices([*_GRIDS], [*_GRIDS.values()])[0]
    nodes = [(column, row) for column in range(size[0]) for row in range(size[1])]
    lines = [
        [node for node in nodes if node[axis] == index]
        for axis in (0, 1)
        for index in range(size[axis])
    ]
    surely_main, main_share = draw.choice(lines), draw.uniform(0.1, 0.5)
    draw_road = functools.partial(_road, draw, is_cramped=is_cramped)
    roads = [draw_road(line is surely_main or draw.random() < main_share) for line in lines]
    # More lanes make larger junctions, and take longer to cross.
    extra = 22 * (max(max(road.lanes) for road in roads) - 1)
    shortest, longest = _CRAMPED_BLOCKS if is_cramped else _BLOCKS
    places = _places(draw, size, shortest + extra, longest)
    links = []
    for line, road in zip(lines, roads, strict=True):
        for a, b in itertools.pairwise(line):
            if road.is_main or draw.random() > 0.1:
                links.append(_Link([a, b], [places[a], places[b]], road))
        for end, (node, inner) in enumerate((line[:2], line[:-3:-1])):
            if draw.random() > (0.9 if road.is_main else 0.48):
                continue
            # Two ways out side by side make a junction of five arms, or a fork.
            options = [[0.0], [draw.uniform(-0.45, 0.45)], [-0.5, 0.5]]  # rad
            skews = draw.choices(options, [5, 5, 1])[0]
            for skew, own in zip(skews, (road, draw_road(False)), strict=False):
                heading = cmath.phase(places[node] - places[inner]) + skew
                outside = places[node] + cmath.rect(draw.uniform(75 + extra, 150), heading)
                own = own if end else dataclasses.replace(own, lanes=own.lanes[::-1])
                links.append(_Link([node, None], [places[node], outside], own))
    if draw.random() < 0.25:  # a street across one block
        column, row = (draw.randrange(count - 1) for count in size)
        rises = draw.randrange(2)
        a, b = (column, row + 1 - rises), (column + 1, row + rises)
        links.append(_Link([a, b], [places[a], places[b]], draw_road(False)))
    return links


def _places(
    draw: Random, size: tuple[int, int], shortest: float, longest: float
) -> dict[Node, complex]:
    """From square blocks, as in a planned town, to ones with no two sides alike."""
    ratio = longest / shortest
    xs, ys = (
        [0, *itertools.accumulate(shortest * ratio ** draw.random() for _ in range(count - 1))]
        for count in size
    )
    disorder = draw.choice((0, 0.4, 0.7, 1))
    upwards = cmath.rect(1, math.pi / 2 + disorder * draw.uniform(-0.4, 0.4))
    rotation = cmath.rect(1, draw.uniform(0, math.tau))
    return {
        (column, row): rotation
        * (x + y * upwards + cmath.rect(disorder * draw.uniform(0, 25), draw.uniform(0, math.tau)))
        for column, x in enumerate(xs)
        for row, y in enumerate(ys)
    }


def _without_through_nodes(links: list[_Link]) -> list[_Link]:
    """Where only two links meet, they become one street with a corner."""
    for node in sorted({node for link in links for node in link.nodes if node}):
        own = [link for link in links if node in link.nodes]
        if len(own) == 1:
            raise UnfitError("a dead end")
        if len(own) == 2:
            first, second = (each if each.nodes[1] == node else each.reversed() for each in own)
            joined = _Link(
                [first.nodes[0], second.nodes[0]], first.points + second.points[-2::-1], first.road
            )
            if joined.nodes[0] == joined.nodes[1]:
                raise UnfitError("a street ends where it begins")
            links = [link for link in links if link not in own]
            links.append(joined if joined.nodes[0] else joined.reversed())
    return links


def _course(draw: Random, link: _Link) -> tuple[list[complex], float]:
    """The points of a street, and the radius of its bends."""
    start, *corners, end = link.points
    span, road = end - start, link.road
    tightest = 28 if road.is_main else 11 + road.lane_width * max(road.lanes) / 2
    tight, wide = tightest * 3 ** (draw.random() ** 2), draw.uniform(50, 250)
    if corners:
        return link.points, tight
    shape = draw.choices(["straight", "bow", "S", "kink"], [5, 2.5, 1, 1.5])[0]
    side = draw.choice((1j, -1j))
    if shape == "straight" or abs(span) < 90:
        return link.points, wide
    if link.nodes[1] is None and shape != "S":
        # Outside the town there is room for any angle, and the junction's own angle stays.
        turn = draw.uniform(0.6, 1.6) if shape == "kink" else draw.uniform(0.2, 0.7)
        corner = start + 0.6 * span
        end = corner + 0.5 * span * cmath.exp(side * turn)
        return [start, corner, end], tight if shape == "kink" else wide
    if shape == "bow":
        middle = draw.uniform(0.42, 0.58) + side * draw.uniform(0.04, 0.16)
        return [start, start + span * middle, end], wide
    aside = side * (draw.uniform(0.04, 0.08) if shape == "S" else draw.uniform(0.08, 0.13))
    along = 0.33 if shape == "S" else 0.42
    corners = [start + span * (along + aside), end - span * (along + aside)]
    return [start, *corners, end], wide if shape == "S" else tight


def _check_ways(streets: list[Street], junctions: list[Junction]) -> None:
    """Traffic has to get to every street and out again, and the town has to be one, with a loop."""
    # A direction of travel is named by the arm at which it arrives.
    ways = [arm for street in streets for arm in street.arms if arm.lanes]
    turns = [(arm, exit.other) for arm in ways if arm.junction for exit in arm.junction.exits(arm)]
    inner = [street.arms for street in streets if street.arms[1].junction]
    neighbours = [(a.junction, b.junction) for arms in inner for a, b in (arms, arms[::-1])]
    if not (
        len(_reached({arm for arm in ways if not arm.other.junction}, turns)) == len(ways)
        and len(_reached({arm for arm in ways if not arm.junction}, [t[::-1] for t in turns]))
        == len(ways)
        and len(_reached({junctions[0]}, neighbours)) == len(junctions) <= len(inner)
    ):
        raise UnfitError("the streets are not joined up")


def _reached(found: set[Any], steps: list[Any]) -> set[Any]:
    while more := {b for a, b in steps if a in found} - found:
        found |= more
    return found
