"""What lies where along a street. Places are whole metres along its axis."""

import dataclasses
import math
from random import Random

from lanewise.maps.town.axis import Axis
from lanewise.maps.town.plan import Arm, Street, UnfitError

Span = tuple[float, float]  # from one place to another

FLARE_LENGTH = 15  # m
BAY_TAPER = 27  # m over which a lane widens for parked cars

_SHORTEST_STREET, _SHORTEST_IF_CRAMPED = 35.0, 18.0  # m
_LANE_CHANGE = 20.0  # m more for each further lane
_TIGHTEST_RADIUS = 10.0  # m, of the innermost lane
_STRAIGHT_END = 6.0  # m before each mouth
_PARKING_CLEARANCE = 47.0  # m from junctions and bends
_BLIND_RADIUS = 70.0  # m; nobody may overtake in a tighter bend
_LIMITS = {30: (50,), 50: (30, 30, 60, 70), 60: (50,), 70: (50,)}  # km/h, and what may follow


@dataclasses.dataclass
class Parking:
    arm: Arm  # at which the traffic beside it arrives
    span: Span
    widening: float  # m that the lane gains there


@dataclasses.dataclass
class StreetDesign:
    street: Street
    axis: Axis
    # Each by the arm at which its traffic arrives. A taper goes from no width to the full one.
    turn_tapers: dict[Arm, Span] = dataclasses.field(default_factory=dict)
    drop_tapers: dict[Arm, Span] = dataclasses.field(default_factory=dict)
    solid_between_lanes: dict[Arm, Span] = dataclasses.field(default_factory=dict)
    solid_centre: list[Span] = dataclasses.field(default_factory=list)
    limit_change: tuple[float, float] | None = None  # its place, and the m/s beyond
    parking: Parking | None = None
    crosswalk: float | None = None
    crossing_places: list[float] = dataclasses.field(default_factory=list)

    def before(self, arm: Arm, distance: float) -> float:
        """The place that lies about `distance` metres before an arm's mouth."""
        if distance == 0:
            return arm.end * self.axis.length
        return round(self.axis.length - distance if arm.end else distance)


def design_street(draw: Random, street: Street) -> StreetDesign:
    design = StreetDesign(street, _axis(street))
    for arm in street.arms:
        _design_approach(draw, design, arm)
    length = design.axis.length
    tapers = [*design.turn_tapers.values(), *design.drop_tapers.values()]
    turn_lanes = [(span[0], design.before(arm, 0)) for arm, span in design.turn_tapers.items()]
    # What is there already, each with the metres that parked cars keep from it.
    taken = [(span, 15.0) for span in tapers + turn_lanes]
    bends = [(bend[:2], _PARKING_CLEARANCE) for bend in design.axis.bends]

    if draw.random() < (0.45 if street.road.is_main else 0.8):
        _design_parking(draw, design, taken + bends)
    if design.parking:
        taken.append((design.parking.span, BAY_TAPER + 5))
    if draw.random() < 0.2 and (place := _free_place(draw, length, 30, taken)):
        limit = draw.choice(_LIMITS[round(street.road.speed_limit * 3.6)])
        if limit <= 50 or street.road.is_main:
            design.limit_change = place, limit / 3.6
            taken.append(((place, place), 8))
    blind = [bend[:2] for bend in design.axis.bends if bend.radius < _BLIND_RADIUS]
    taken += [(span, 10.0) for span in blind]
    if draw.random() < 0.25 and (place := _free_place(draw, length, 35, taken)):
        design.crosswalk = place
        taken.append(((place, place), 30))
    for _ in range(math.ceil(length / 70)):
        if street.road.speed_limit < 65 / 3.6 and (place := _free_place(draw, length, 25, taken)):
            design.crossing_places.append(place)
            taken.append(((place, place), 20))
    _design_centre_line(draw, design, blind, turn_lanes)
    return design


def _axis(street: Street) -> Axis:
    """It runs from mouth to mouth, and is straight near them."""
    points, road = street.points, street.road
    first, last = (points[-arm.end] + arm.setback * arm.direction for arm in street.arms)
    radius = street.radius
    if len(points) > 2:
        # Only the bends that an end of the street comes too close to get tighter.
        for arm, corner in zip(street.arms, (points[1], points[-2]), strict=True):
            if abs(corner - points[-arm.end]) < arm.setback + 2 * _STRAIGHT_END:
                raise UnfitError("a bend lies in a junction")
        inner = [
            end + _STRAIGHT_END * arm.direction
            for end, arm in zip((first, last), street.arms, strict=True)
        ]
        radius = Axis([inner[0], *points[1:-1], inner[1]], radius).least_radius
    axis = Axis([first, *points[1:-1], last], radius)
    shortest = _SHORTEST_IF_CRAMPED if road.is_cramped else _SHORTEST_STREET
    if min(street.length, axis.length) < shortest + _LANE_CHANGE * (max(road.lanes) - 1):
        raise UnfitError("a street is too short")
    innermost = (road.median + road.lane_width * (sum(road.lanes) - 1)) / 2
    if axis.least_radius - innermost < _TIGHTEST_RADIUS * (1.5 if road.is_main else 1):
        raise UnfitError("a bend is too tight")
    return axis


def _design_approach(draw: Random, design: StreetDesign, arm: Arm) -> None:
    length = design.axis.length
    open_length = length - _LANE_CHANGE * arm.lanes  # in which the last lane change can be made
    if arm.has_lane_drop:
        taper = draw.uniform(38, 50)
        end = draw.uniform(25, max(length - taper - 50, 25))
        design.drop_tapers[arm] = design.before(arm, end), design.before(arm, end + taper)
        open_length = 0
    if arm.has_centre_turn_lane or arm.has_kerb_turn_lane:
        taper = draw.uniform(1.6, 2) * max(arm.road.speed_limit, 12)
        full = min(draw.uniform(35, 65), length - taper - _LANE_CHANGE * (arm.lanes - 0.5))
        if full < 30:
            raise UnfitError("a turn lane is too short")
        design.turn_tapers[arm] = design.before(arm, full + taper), design.before(arm, full)
        open_length = full
    solid = min(draw.uniform(8, 20), open_length - 28)
    if arm.junction and solid > 4:
        design.solid_between_lanes[arm] = design.before(arm, solid), design.before(arm, 0)


def _design_parking(draw: Random, design: StreetDesign, taken: list[tuple[Span, float]]) -> None:
    road = design.street.road
    arm = draw.choice([arm for arm in design.street.arms if arm.lanes])
    half = draw.randint(4, 14)
    clearances = [(span, margin + half) for span, margin in taken]
    place = _free_place(draw, design.axis.length, _PARKING_CLEARANCE + half, clearances)
    if place is None or arm.has_lane_drop or road.speed_limit > 65 / 3.6:
        return
    has_way_round = arm.lanes > 1 or (road.lanes == (1, 1) and not road.median)
    is_in_the_way = has_way_round and draw.random() < 0.6
    widening = 0 if is_in_the_way else draw.uniform(5.6, 6.2) - road.lane_width
    design.parking = Parking(arm, (place - half, place + half), widening)


def _design_centre_line(
    draw: Random, design: StreetDesign, blind: list[Span], turn_lanes: list[Span]
) -> None:
    road, parking = design.street.road, design.parking
    if road.median or not min(road.lanes):
        return
    must_pass = parking is not None and not parking.widening
    if max(road.lanes) > 1 or (not must_pass and draw.random() < (0.3 if road.is_main else 0.1)):
        design.solid_centre = [(0, design.axis.length)]
        return
    design.solid_centre = list(turn_lanes)
    if road.is_main or draw.random() < 0.4:
        design.solid_centre += [(start - 10, end + 10) for start, end in blind]
        design.solid_centre += [
            (design.before(arm, draw.uniform(8, 18)), design.before(arm, 0))
            for arm in design.street.arms
            if arm.junction
        ]


def _free_place(
    draw: Random, length: float, end_margin: float, taken: list[tuple[Span, float]]
) -> int | None:
    """One that keeps its distance from the street's ends, and each span's own from that span."""
    places = set(range(math.ceil(end_margin), math.floor(length - end_margin) + 1))
    for span, margin in taken:
        places -= set(range(math.floor(min(span) - margin), math.ceil(max(span) + margin)))
    return draw.choice(sorted(places)) if places else None
