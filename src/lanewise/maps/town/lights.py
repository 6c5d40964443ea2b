"""The traffic lights of junctions, and those of crosswalks between junctions."""

import dataclasses
import itertools
import math
from collections.abc import Mapping
from random import Random

import numpy as np

from lanewise.maps.signals import LightState, Phase, StopLine, TrafficLight
from lanewise.maps.town.connectors import add_crosswalk
from lanewise.maps.town.draft import Draft, DraftLane
from lanewise.maps.town.movements import Movement, straight_on
from lanewise.maps.town.plan import Arm, Junction

Connectors = Mapping[Movement, DraftLane]

_CLEARING_SPEED, _WALKING_SPEED = 10.0, 1.2  # m/s
_SHORTEST_WALK = 6  # s of green for people
_PASSING_DISTANCE = 5.5  # m between two opposite turns that may both have an arrow


@dataclasses.dataclass
class _Stage:
    """A part of a junction's cycle."""

    green: int  # s
    states: dict[Movement, LightState]  # of the movements that do not have red
    walks: list[Arm] = dataclasses.field(default_factory=list)  # whose crosswalks have green


def add_lights(draw: Random, draft: Draft, junction: Junction, lanes: Connectors) -> None:
    stages = _vehicle_stages(draw, junction, lanes)
    _add_walks(draw, junction, stages)
    yellow = _yellow(max(arm.road.speed_limit for arm in junction.arms))
    cycles: dict[Movement | Arm, list[Phase]] = {each: [] for each in lanes}
    cycles |= {arm: [] for arm in junction.arms if arm.crosswalk_width}
    for stage in stages:
        longest = max((lanes[each].length for each in stage.states), default=0)
        change = yellow + math.ceil(longest / _CLEARING_SPEED) if stage.states else 0
        crossing = {arm: math.ceil(sum(arm.kerbs) / _WALKING_SPEED) for arm in stage.walks}
        length = max([stage.green + change, *(_SHORTEST_WALK + each for each in crossing.values())])
        for user, cycle in cycles.items():
            shown: list[Phase] = []
            if isinstance(user, Arm):
                shown = [("green", length - crossing[user])] if user in crossing else []
            elif user in stage.states:
                shown = [(stage.states[user], length - change), ("yellow", yellow)]
            cycle += [*shown, ("red", length - sum(seconds for _, seconds in shown))]

    # All heads with the same cycle are one light.
    ids: dict[tuple[Phase, ...], str] = {}
    lights = {
        user: ids.setdefault(_merged(cycle), f"{junction.id}/light{len(ids)}")
        for user, cycle in cycles.items()
    }
    offset = draw.randrange(120)
    draft.lights += [TrafficLight(id, cycle, offset) for cycle, id in ids.items()]
    for arm in junction.arms:
        for index, lane in enumerate(arm.arriving):
            ways = {way.id: lights[each] for each, way in lanes.items() if each[:2] == (arm, index)}
            has_arrows = len(set(ways.values())) > 1
            draft.stop_lines += [
                StopLine(
                    lane.id, lane.length, "light", toward=id if has_arrows else None, light=own
                )
                for id, own in itertools.islice(ways.items(), None if has_arrows else 1)
            ]
        if arm.crosswalk_width:
            add_crosswalk(draft, arm, lights[arm])


def crosswalk_lights(
    draw: Random, id: str, length: float, speed_limit: float
) -> tuple[TrafficLight, TrafficLight]:
    """The lights for vehicles and for people at a crosswalk that is `length` metres long."""
    green, yellow, offset = draw.randint(25, 45), _yellow(speed_limit), draw.randrange(120)
    clearance, crossing = 2, math.ceil(length / _WALKING_SPEED)
    red = clearance + _SHORTEST_WALK + crossing
    wait = green + yellow + clearance
    return (
        TrafficLight(f"{id}/light", [("green", green), ("yellow", yellow), ("red", red)], offset),
        TrafficLight(
            f"{id}/walk", [("red", wait), ("green", _SHORTEST_WALK), ("red", crossing)], offset
        ),
    )


def _yellow(speed_limit: float) -> int:
    """3 s up to 50 km/h, and a second more for each 10 km/h."""
    return max(round(speed_limit * 3.6 / 10) - 2, 3)


def _vehicle_stages(draw: Random, junction: Junction, lanes: Connectors) -> list[_Stage]:
    """Opposite arms have green together. Turns across traffic give way, or have arrows."""
    waiting = [arm for arm in junction.arms if arm.arriving]
    is_split = len(waiting) <= 3 and draw.random() < 0.15  # each arm has green by itself
    stages = []
    while waiting:
        arm = waiting.pop(0)
        opposite = None if is_split else straight_on(arm, waiting)
        green = draw.randint(15, 26) if arm.road.is_main else draw.randint(10, 17)
        own = [each for each in lanes if each.source in (arm, opposite)]
        across = []
        if opposite:
            waiting.remove(opposite)
            ahead = {arm: arm.turn_to(opposite), opposite: opposite.turn_to(arm)}
            across = [each for each in own if each.source.turn_to(each.target) > ahead[each.source]]
        states: dict[Movement, LightState] = {each: "green" for each in own if each not in across}
        for each in states:
            lanes[each].priority = 1
        if _can_have_arrows(across, own, lanes) and draw.random() < 0.75:
            stages.append(_Stage(draw.randint(7, 11), dict.fromkeys(across, "green")))
        else:
            states |= dict.fromkeys(across, "green-yield")
        stages.append(_Stage(green, states))
    if len(stages) == 1:
        stages.append(_Stage(_SHORTEST_WALK, {}))
    return stages


def _can_have_arrows(turns: list[Movement], all_own: list[Movement], lanes: Connectors) -> bool:
    """Whether the turns have lanes to themselves, and the opposite ones pass each other."""
    turn_lanes = {each[:2] for each in turns}
    if not turns or any(each[:2] in turn_lanes for each in all_own if each not in turns):
        return False
    return all(
        np.abs(lanes[a].center[:, None] - lanes[b].center).min() > _PASSING_DISTANCE
        for a, b in itertools.combinations(turns, 2)
        if a.source is not b.source
    )


def _add_walks(draw: Random, junction: Junction, stages: list[_Stage]) -> None:
    """People cross beside the traffic that goes straight on, or else in a stage of their own."""
    crossed = [arm for arm in junction.arms if arm.crosswalk_width]

    def allows(stage: _Stage, arm: Arm) -> bool:
        has_arrows = all(each.source.turn_to(each.target) > 0.7 for each in stage.states)
        return not any(
            each.source is arm
            or (each.target is arm and (has_arrows or straight_on(each.source, [arm])))
            for each in stage.states
        )

    chosen = {
        arm: max((each for each in stages if allows(each, arm)), key=_green, default=None)
        for arm in crossed
    }
    if crossed and (None in chosen.values() or (len(stages) == 2 and draw.random() < 0.2)):
        stages.append(_Stage(_SHORTEST_WALK, {}, crossed))
        return
    for arm, stage in chosen.items():
        assert stage is not None
        stage.walks.append(arm)
        stage.states |= {each: "green-yield" for each in stage.states if each.target is arm}


def _green(stage: _Stage) -> int:
    return stage.green


def _merged(cycle: list[Phase]) -> tuple[Phase, ...]:
    runs = itertools.groupby(cycle, key=lambda phase: phase[0])
    return tuple((state, sum(seconds for _, seconds in run)) for state, run in runs)
