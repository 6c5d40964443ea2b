"""How each junction is controlled, which lanes lead up to it, and how much room it takes."""

import math
from random import Random

from lanewise.maps.town.axis import Axis
from lanewise.maps.town.movements import straight_on
from lanewise.maps.town.plan import Arm, Control, Junction, Street
from lanewise.maps.town.roundabouts import ring_reach, size_ring

_CROSSWALK_SHARES: dict[Control, float] = {
    "lights": 0.8,
    "priority": 0.35,
    "all-way stop": 0.45,
    "unmarked": 0.15,
    "roundabout": 0.45,
}
_CROSSWALK_MARGINS = 1.5  # m that an apron has beside its crosswalk
_LORRY_RADIUS = 10.5  # m; the tightest kerb around which a lorry gets
_ROOM_FOR_TURN_LANE, _ROOM_FOR_LANE_DROP = 80.0, 95.0  # m of street
_PLAIN_RADIUS = 70.0  # m; no lane opens or ends on a street with a tighter bend
_ROOM_FOR_ROUNDABOUT = 75.0  # m from centre to centre


def design_junctions(draw: Random, streets: list[Street], junctions: list[Junction]) -> None:
    for junction in junctions:
        junction.control = _control(draw, junction)
        _shape(draw, junction)
        _set_back(junction)
    for street in streets:
        for arm in street.arms:
            _change_lanes(draw, arm)
    # Turn lanes have made some arms wider.
    for junction in junctions:
        _set_back(junction)


def _control(draw: Random, junction: Junction) -> Control:
    lanes = max(max(arm.road.lanes) for arm in junction.arms)
    mains = sum(arm.road.is_main for arm in junction.arms)
    weights: dict[Control, float]
    if lanes > 1:
        weights = {"lights": 3, "priority": 2 if mains <= 2 and lanes == 2 else 0}
    elif mains:
        weights = {"lights": mains, "priority": 4, "all-way stop": 1}
    else:
        weights = {"lights": 0.7, "priority": 2, "all-way stop": 2, "unmarked": 3.5}
    if junction.arms[0].road.is_cramped:  # like the many maps that say nothing of signs
        weights["unmarked"] = weights.get("unmarked", 0) + (4 if lanes == 1 else 1)
    if lanes == 1 and all(
        angle > math.radians(60) and arm.street.length > _ROOM_FOR_ROUNDABOUT
        for arm, _, angle in junction.corners
    ):
        weights["roundabout"] = 4.5
    return draw.choices([*weights], [*weights.values()])[0]


def _shape(draw: Random, junction: Junction) -> None:
    """Draws its radii and crosswalks. Where lorries turn, the mouths are wider and further back."""
    if junction.control == "roundabout":
        size_ring(draw, junction)
    else:
        junction.kerb_radii = [_kerb_radius(draw, *corner) for corner in junction.corners]
    has_crosswalks = draw.random() < _CROSSWALK_SHARES[junction.control]
    crosswalk_width = draw.uniform(3, 4.5)
    for index, arm in enumerate(junction.arms):
        is_roomy = max(junction.kerb_radii[index - 1], junction.kerb_radii[index]) > _LORRY_RADIUS
        mouth_width = (
            (4.6 if max(arm.road.lanes) == 1 or arm.road.median else 4.0) if is_roomy else 3.3
        )
        arm.flare = max(mouth_width - arm.road.lane_width, 0)
        arm.apron = 4.5 if is_roomy else 0.3 if arm.road.is_cramped else 1.5
        if has_crosswalks and draw.random() < 0.8:
            arm.crosswalk_width = crosswalk_width
            arm.apron = crosswalk_width + _CROSSWALK_MARGINS


def _kerb_radius(draw: Random, a: Arm, b: Arm, angle: float) -> float:
    if angle < math.radians(65):
        return draw.uniform(3.5, 5)
    if a.road.is_cramped:
        return draw.uniform(3, 6)
    share = 0.9 if a.road.is_main and b.road.is_main else 0.7
    if a.road.takes_lorries and b.road.takes_lorries and draw.random() < share:
        return draw.uniform(_LORRY_RADIUS + 0.5, 13)
    return 3 * 3 ** draw.random()


def _change_lanes(draw: Random, arm: Arm) -> None:
    """Draws the turn lanes and the lane drop of the traffic that arrives at an arm."""
    junction, street = arm.junction, arm.street
    if Axis(street.points, street.radius).least_radius < _PLAIN_RADIUS:
        return
    room = arm.street.length - 20 * (arm.lanes - 1)
    if arm.lanes > 1 and room > _ROOM_FOR_LANE_DROP and draw.random() < 0.3:
        arm.has_lane_drop = True
    elif junction and arm.lanes and room > _ROOM_FOR_TURN_LANE:
        exits = junction.exits(arm)
        share = {"lights": 0.6, "priority": 0.3}.get(junction.control, 0)
        share *= 1 if arm.road.is_main else 0.35
        if len(exits) > 1:
            ahead = straight_on(arm, exits)
            arm.has_centre_turn_lane = exits[0] is not ahead and draw.random() < share
            arm.has_kerb_turn_lane = exits[-1] is not ahead and draw.random() < share / 2
            if ahead is None and arm.has_centre_turn_lane:
                arm.has_kerb_turn_lane = False


def _set_back(junction: Junction) -> None:
    """Each street ends where the kerbs on both its sides have straightened out."""
    if junction.control == "roundabout":
        for arm in junction.arms:
            arm.setback = ring_reach(junction) + arm.apron
        return
    reaches = dict.fromkeys(junction.arms, 6.0)
    for (a, b, angle), radius in zip(junction.corners, junction.kerb_radii, strict=True):
        near, far = a.kerbs[0], b.kerbs[1]
        for arm, own, its in ((a, near, far), (b, far, near)):
            if angle < math.radians(140):
                meeting = (its + own * math.cos(angle)) / math.sin(angle)
                reach = meeting + radius * max(1 / math.tan(angle / 2), 0.7)
            else:  # the kerbs hardly meet, but lanes may have to shift sideways
                reach = 6 + 1.5 * abs(near - far)
            reaches[arm] = max(reaches[arm], reach)
    for arm, reach in reaches.items():
        arm.setback = reach + arm.apron
