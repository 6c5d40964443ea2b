"""The junctions other than roundabouts: their lanes, signs and right of way."""

import itertools
from random import Random

from lanewise.maps.signals import StopKind, StopLine
from lanewise.maps.town.connectors import add_crosswalk, connect
from lanewise.maps.town.draft import Draft
from lanewise.maps.town.lights import add_lights
from lanewise.maps.town.movements import Movement, movements_of, straight_on
from lanewise.maps.town.plan import Arm, Junction


def build_intersection(draw: Random, draft: Draft, junction: Junction) -> None:
    lanes = {
        movement: connect(f"{junction.id}/{number}", movement)
        for number, movement in enumerate(movements_of(junction))
    }
    draft.lanes += lanes.values()
    if junction.control == "lights":
        add_lights(draw, draft, junction, lanes)
        return
    if junction.control == "priority":
        major = _major_road(junction)
        for movement, lane in lanes.items():
            # Where the major road bends, following it ranks above all else.
            on_major = (movement.source in major) * (1 + (movement.target in major))
            lane.priority = _rank(junction, movement) + 3 * on_major
        kind: StopKind = "stop" if draw.random() < 0.4 else "yield"
        _add_signs(draft, [arm for arm in junction.arms if arm not in major], kind)
    elif junction.control == "all-way stop":
        _add_signs(draft, junction.arms, "stop")
    for arm in junction.arms:
        if arm.crosswalk_width:
            add_crosswalk(draft, arm)


def _rank(junction: Junction, movement: Movement) -> int:
    """2 for going straight on, 1 for a turn to the kerb's side, 0 for one across traffic."""
    source, target = movement.source, movement.target
    ahead = straight_on(source, junction.arms)
    if target is ahead:
        return 2
    return int(source.turn_to(target) < (source.turn_to(ahead) if ahead else 0))


def _major_road(junction: Junction) -> tuple[Arm, Arm]:
    """The two largest arms, and among equals those that are most nearly in line."""

    def importance(pair: tuple[Arm, Arm]) -> float:
        size = sum(arm.road.is_main + max(arm.road.lanes) for arm in pair)
        return size - abs(pair[0].turn_to(pair[1]))

    return max(itertools.combinations(junction.arms, 2), key=importance)


def _add_signs(draft: Draft, arms: list[Arm], kind: StopKind) -> None:
    draft.stop_lines += [
        StopLine(lane.id, lane.length, kind) for arm in arms for lane in arm.arriving
    ]
