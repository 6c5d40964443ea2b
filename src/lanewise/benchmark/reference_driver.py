"""Whether a test case can be survived by braking. docs/test-cases.md states the rule."""

from lanewise.common.native import core
from lanewise.world.outcome import Outcome
from lanewise.world.world import World

REACTION = 0.5  # s
BRAKING = 8.0  # m/s², which is all that a car has
_STEP, _LONG_STEP = 0.05, 1.0  # s
_SPEED_CHANGE, _SHIFT = 0.01, 0.002  # m/s and m that show a road user to have begun something


def is_avoidable(start: World) -> bool:
    """By a driver who holds its speed, and brakes fully soon after the hazard has begun."""
    ego, world = start.ego_id, start.copy()
    if not world.native.follows_script(ego):
        world.native.set_command(ego, core.Command())
    heedless = _played_out(world.copy())
    if heedless.outcome != Outcome.COLLISION:
        return True
    others = (id for pair in heedless.collisions if ego in pair for id in pair if id != ego)
    world.native.step(_onset(world.copy(), next(others, ego)) + REACTION, [])
    world.native.set_command(ego, core.Command(-BRAKING))
    return _played_out(world).outcome != Outcome.COLLISION


def _played_out(world: World) -> World:
    while world.outcome is None:
        world.native.step(_LONG_STEP, [])
    return world


def _onset(world: World, other: int) -> float:
    """When it first changes its speed or moves sideways, if it ever does, and has been seen."""
    first, seen, changed = None, None, None
    while world.outcome is None and (seen is None or changed is None):
        if other in world.vehicle_ids:
            _, x, y, heading, speed = world.state(other)
            offset = world.map.project(x, y, heading).offset
            first = first or (speed, offset)
            has_changed = abs(speed - first[0]) > _SPEED_CHANGE or abs(offset - first[1]) > _SHIFT
            if changed is None and has_changed:
                changed = world.time - _STEP
            if seen is None and other in world.observe(world.ego_id).other_ids:
                seen = world.time
        world.native.step(_STEP, [])
    return max(world.time if seen is None else seen, changed or 0.0)
