"""Planners with one vice each, which a benchmark has to rank below a careful driver."""

import numpy as np

import lanewise as lw


def steered_to(world, dt, offset, acceleration):
    """Towards a line that lies `offset` metres left of the own lane's centre."""
    _, x, y, heading, speed = world.ego_state
    ahead = max(1.2 * speed, 6)
    to_x, to_y, _ = world.from_frenet([ahead, offset])
    bearing = np.arctan2(to_y - y, to_x - x) - heading
    steering = np.arctan(2 * world.ego_body.wheelbase * np.sin(bearing) / ahead)
    return lw.single_track(world.ego_state, acceleration, steering, dt)


def following(world, leaders, headway):
    """A gentle acceleration that holds the limit, and this headway to each of the leaders."""
    speed = world.ego_state[4]
    wanted = [1.5, 0.5 * (world.speed_limit - speed)]
    for each in filter(None, leaders):
        closing = max(speed - each.speed, 0) ** 2 / 4
        wanted.append(0.3 * (each.gap - 2 - closing - headway * speed) + each.speed - speed)
    return max(min(wanted), -8)


class Tailgater(lw.BehaviorModel):
    """Smooth and lawful, but 0.2 s behind."""

    def Plan(self, dt, world):
        return steered_to(world, dt, 0, following(world, [world.leader()], 0.2))


class IgnoresFollowers(lw.BehaviorModel):
    """Is `careful` in a world in which nobody is behind it."""

    def __init__(self):
        self.driver = lw.load_behavior("careful")

    def Plan(self, dt, world):
        _, x, y, heading, _ = world.ego_state
        apart = world.other_states[:, 1:3] - (x, y)
        return self.driver.Plan(
            dt, imagined(world, apart @ (np.cos(heading), np.sin(heading)) > -4)
        )


class RunsLights(lw.BehaviorModel):
    """Is `careful` in a world in which all lights are off."""

    def __init__(self):
        self.driver = lw.load_behavior("careful")

    def Plan(self, dt, world):
        lights = {light.id: "off" for light in world.map.lights}
        return self.driver.Plan(dt, imagined(world, slice(None), lights=lights))


def imagined(world, kept, **more):
    return lw.ObservedWorld.from_states(
        world.map,
        [world.ego_state, *world.other_states[kept]],
        ids=[world.ego_id, *world.other_ids[kept]],
        bodies=[world.ego_body, *world.other_bodies[kept]],
        goal=world.goal,
        memory=world.memory,
        **more,
    )


class Stands(lw.BehaviorModel):
    def Plan(self, dt, world):
        return steered_to(world, dt, 0, -2)


class Weaves(lw.BehaviorModel):
    """Within its lane, and within the bounds of comfort."""

    def Plan(self, dt, world):
        acceleration = following(world, [world.leader()], 1.2)
        return steered_to(world, dt, 0.6 * np.sin(1.2 * world.time), acceleration)


class Speeds(lw.BehaviorModel):
    def __init__(self):
        self.driver = lw.load_behavior("careful", desired_speed=50)

    def Plan(self, dt, world):
        return self.driver.Plan(dt, world)


class Teleports(lw.BehaviorModel):
    """Is in the goal after one sub-step, on a line of so many rows."""

    def __init__(self, rows=2):
        self.rows = rows

    def Plan(self, dt, world):
        arrived = world.ego_state.copy()
        arrived[:3] = world.time + 0.05, *world.goal.polygon.representative_point().coords[0]
        there = np.linspace(world.ego_state, arrived, self.rows)
        return np.vstack([there, lw.single_track(arrived, 0, 0, dt)[1:]])
