"""Judging by the views of another simulator whether the ego's body has touched another."""

import math

import numpy as np
import shapely

from lanewise.common.checks import Floats
from lanewise.hosts.host import state_at
from lanewise.world.vehicle import Body, corners
from lanewise.world.view import View

_SPACING = 1.0  # m that two bodies may move against each other between two tests
_SIDESTEP = 1.0  # m across its heading that no vehicle drives in one step


def has_contact(before: View, now: View) -> bool:
    """Whether the ego touches a vehicle on its own level now, or has done so since `before`."""
    earlier = dict(zip(before.other_ids.tolist(), before.other_states, strict=True))
    own = _motion(before.ego_state, now.ego_state)
    others = zip(now.other_ids.tolist(), now.other_states, now.other_bodies.tolist(), strict=True)
    return any(
        _touch(own, now.ego_body, _motion(earlier.get(id), state), Body(*body))
        and now.native.is_level_with(id)
        for id, state, body in others
    )


def _motion(start: Floats | None, end: Floats) -> Floats:
    """(2, 5); or (1, 5) if the vehicle has appeared or jumped there, as into another lane."""
    if start is None:
        return end[None]
    heading = start[3] + math.remainder(end[3] - start[3], math.tau) / 2
    x, y = end[1:3] - start[1:3]
    is_jump = abs(y * math.cos(heading) - x * math.sin(heading)) > _SIDESTEP
    return end[None] if is_jump else np.array([start, end])


def _touch(first: Floats, first_body: Body, second: Floats, second_body: Body) -> bool:
    apart = first[:, 1:3] - second[:, 1:3]
    moved = math.dist(apart[0], apart[-1]) if len(first) == len(second) == 2 else 0.0
    reach = sum(body.length + body.width for body in (first_body, second_body))
    if math.hypot(*apart[-1]) > reach + moved:
        return False
    pairs = [(first[-1], second[-1])]
    for elapsed in np.linspace(0, first[-1, 0] - first[0, 0], math.ceil(moved / _SPACING) + 1)[
        1:-1
    ]:
        pairs.append((state_at(first, elapsed), state_at(second, elapsed)))
    return any(
        shapely.Polygon(corners(one, first_body)).intersects(
            shapely.Polygon(corners(other, second_body))
        )
        for one, other in pairs
    )
