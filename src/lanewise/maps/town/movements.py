"""Which lane of a junction's arm leads to which lane of another."""

import math
from typing import NamedTuple

from lanewise.maps.town.plan import Arm, Junction, UnfitError

_STRAIGHT = math.radians(40)  # the largest turn that counts as going straight on


class Movement(NamedTuple):
    """Lanes are counted from the middle of the road."""

    source: Arm
    source_lane: int
    target: Arm
    target_lane: int


def straight_on(arm: Arm, others: list[Arm]) -> Arm | None:
    """The one of the other arms that lies ahead."""
    ahead = [each for each in others if abs(arm.turn_to(each)) < _STRAIGHT]
    return min(ahead, key=lambda each: abs(arm.turn_to(each)), default=None)


def movements_of(junction: Junction) -> list[Movement]:
    """Every lane gets a way on and a way in, and the ways from one arm do not cross."""
    found = [each for arm in junction.arms if arm.arriving for each in _from_arm(junction, arm)]
    for arm in junction.arms:
        for lane in range(len(arm.leaving)):
            into = [each for each in found if each.target is arm]
            nearest = min(
                into,
                key=lambda each: (abs(each.target_lane - lane), abs(each.source.turn_to(arm))),
            )
            if nearest.target_lane != lane:
                found.append(nearest._replace(target_lane=lane))
    return found


def _from_arm(junction: Junction, arm: Arm) -> list[Movement]:
    exits, count = junction.exits(arm), len(arm.arriving)
    ahead = straight_on(arm, exits)
    others = [each for each in exits if each is not ahead]
    divide = arm.turn_to(ahead) if ahead else 0
    lefts = [each for each in others if arm.turn_to(each) > divide]
    rights = [each for each in others if each not in lefts]

    # The lanes from `first` up to `last` go straight on. The others are for turning only.
    first, last = int(arm.has_centre_turn_lane), count - arm.has_kerb_turn_lane
    for _ in range(last - first - (len(ahead.leaving) if ahead else 0)):
        spare_left = len(lefts[-1].leaving) - first if lefts else 0
        spare_right = len(rights[0].leaving) - (count - last) if rights else 0
        if max(spare_left, spare_right) <= 0:
            raise UnfitError("more lanes arrive than can go on")
        if spare_left > 0 and (first <= count - last or spare_right <= 0):
            first += 1
        else:
            last -= 1

    found = [Movement(arm, k, ahead, k - first) for k in range(first, last) if ahead]
    # Of several turns to one side, only the gentlest can have more than one lane.
    for exit in lefts:
        lanes = min(max(first, 1), len(exit.leaving)) if exit is lefts[-1] else 1
        found += [Movement(arm, k, exit, k) for k in range(lanes)]
    for exit in rights:
        lanes = min(max(count - last, 1), len(exit.leaving)) if exit is rights[0] else 1
        found += [
            Movement(arm, count - k, exit, len(exit.leaving) - k) for k in range(1, lanes + 1)
        ]
    if len({each.source_lane for each in found}) < count:
        raise UnfitError("a turn lane leads nowhere")
    return found
