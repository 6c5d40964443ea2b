"""highway-env as a host. It places a vehicle by its centre, and its y points to the right."""

import functools
import warnings
from typing import Any

import gymnasium
import numpy as np

from lanewise.common.checks import Floats, InputError, check_known
from lanewise.common.extras import import_extra
from lanewise.hosts.highway_env_roads import MIRROR, Road, roads_of
from lanewise.hosts.host import Host, SensedVehicles, state_at
from lanewise.hosts.host_scenario import HostScenario
from lanewise.maps.goal import Goal
from lanewise.world.outcome import Outcome
from lanewise.world.vehicle import Body
from lanewise.world.world import Planner

_TASKS = ("highway-v0", "highway-fast-v0", "merge-v0", "roundabout-v0")
_STEPS_PER_SECOND = 5
_LONGEST_EPISODE = 60.0  # s, for a task that has no limit of its own


class HighwayEnvHost(Host):
    """An environment of highway-env, in which behaviors drive the vehicles that you hand over.

    Vehicles are named by their objects, such as `env.unwrapped.vehicle`. An environment builds a
    new road at each reset, which then needs a new host. A vehicle that is given no goal follows its
    `route`, if it has one.

    Args:
        env: the environment, after its `reset`.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self._env: Any = env.unwrapped
        self._road: Any = getattr(self._env, "road", None)
        if self._road is None:
            raise InputError(f"{env} is no environment of highway-env that has been reset")
        self._roads = roads_of(self._road.network)
        super().__init__(self._roads.map)

    def set_behavior(
        self, vehicle: Any, behavior: Planner | None, goal: Goal | None = None
    ) -> None:
        """Hand a vehicle, named by its object, to a copy of `behavior`. None takes it back."""
        if not hasattr(vehicle, "road"):
            raise TypeError(
                f"name a vehicle by its object, such as env.unwrapped.vehicle, not by {vehicle!r}"
            )
        super().set_behavior(vehicle, behavior, goal)

    def sense(self) -> SensedVehicles:
        """The state and body of each vehicle and solid obstacle, by its object."""
        env = self._env
        if env.road is not self._road:
            raise InputError("the environment has been reset: make a new HighwayEnvHost")
        time, seen = env.steps / env.config["simulation_frequency"], {}
        for each in (*env.road.vehicles, *(each for each in env.road.objects if each.solid)):
            body = Body.of_size(each.LENGTH, each.WIDTH)
            axle = (each.position - _center_of(body) * each.direction) * MIRROR
            seen[each] = (time, *axle, -each.heading, max(each.speed, 0.0)), body
        return seen

    def follow(self, vehicle: Any, trajectory: Floats, dt: float) -> None:
        """Have a vehicle follow `trajectory` in the next `env.step`, which `dt` has to cover."""
        if dt < (step := 1 / self._env.config["policy_frequency"]) - 1e-9:
            raise InputError(f"dt must cover the environment's step, {step:g} s, not {dt:g}")
        if not hasattr(vehicle, "own_class"):
            vehicle.own_target_speed = getattr(vehicle, "target_speed", None)
            if getattr(vehicle, "is_yielding", False):  # it aims for 0 only while it gives way
                vehicle.own_target_speed = vehicle.lane.speed_limit
            vehicle.__class__ = _following(vehicle.__class__)
        vehicle.trajectory, vehicle.followed_for = trajectory, 0.0

    def release(self, vehicle: Any) -> None:
        """Give a vehicle back to highway-env's driver, with its earlier target speed."""
        if hasattr(vehicle, "own_class"):
            vehicle.__class__, vehicle.target_speed = vehicle.own_class, vehicle.own_target_speed
            vehicle.target_lane_index = _lane_on_route(vehicle)

    def _goal_of(self, vehicle: Any) -> Goal | None:
        route = _roads_ahead(vehicle)
        return self._roads.goal(route, vehicle.lane_index[:2]) if route else None


@functools.cache
def _following(kind: Any) -> type:
    """A subclass for a vehicle to change to, so that it stays the object that others know."""

    class Following(kind):  # type: ignore[misc]
        own_class = kind

        def act(self, action: Any = None) -> None:
            pass

        def step(self, dt: float) -> None:
            if self.crashed or self.impact is not None:
                super().step(dt)
                return
            self.followed_for += dt
            _, x, y, heading, self.speed = state_at(self.trajectory, self.followed_for)
            self.heading = -heading
            center = _center_of(Body.of_size(self.LENGTH, self.WIDTH))
            self.position = np.array([x, -y]) + center * self.direction
            self.on_state_update()
            _drop_passed_roads(self)
            # Other drivers read these. They are told nothing that they could not see.
            self.target_lane_index, self.target_speed = self.lane_index, self.speed

    return Following


def _roads_ahead(vehicle: Any) -> list[Road]:
    return [(start, end) for start, end, _ in getattr(vehicle, "route", None) or ()]


def _drop_passed_roads(vehicle: Any) -> None:
    """As its own driver would. highway-env predicts a vehicle along its route, to give way."""
    route, road = _roads_ahead(vehicle), vehicle.lane_index[:2]
    if road in route:
        vehicle.route = vehicle.route[route.index(road) :]
    elif len(route) == 1 and road[0] == route[0][1]:
        vehicle.route = []


def _lane_on_route(vehicle: Any) -> Any:
    """The index of the lane that it is in. In a junction, the nearest may lead somewhere else."""
    network = vehicle.road.network
    for road in _roads_ahead(vehicle)[1::-1]:
        for index in network.all_side_lanes((*road, None)):
            lane = network.get_lane(index)
            along, aside = lane.local_coordinates(vehicle.position)
            if 0 <= along <= lane.length and abs(aside) <= lane.width_at(along) / 2:
                return index
    return vehicle.lane_index


def _center_of(body: Body) -> float:
    """Metres ahead of the rear axle."""
    return body.length / 2 - body.rear_overhang


class HighwayEnvScenario(HostScenario):
    """Success is to last until the task ends, on the road and without a crash."""

    dt = 1 / _STEPS_PER_SECOND

    def __init__(self, name: str) -> None:
        import_extra("highway_env", "highway-env")
        check_known("task of highway-env", name, _TASKS)
        super().__init__(name)
        # Neither changes the traffic, which decides and moves at the simulation's own frequency.
        unobserved = {"type": "AttributesObservation", "attributes": []}
        config = {"policy_frequency": _STEPS_PER_SECOND, "observation": unobserved}
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._env: Any = gymnasium.make(name, config=config, disable_env_checker=True).unwrapped

    def reset(self, seed: int, own_driver: bool) -> tuple[HighwayEnvHost, Any]:
        self._env.reset(seed=seed)
        if own_driver:
            self._hand_to_own_driver()
        return HighwayEnvHost(self._env), self._env.vehicle

    def step(self) -> Outcome | None:
        env, ego = self._env, self._env.vehicle
        _, _, terminated, truncated, _ = env.step(env.action_type.actions_indexes["IDLE"])
        if ego.crashed or not ego.on_road:
            return Outcome.COLLISION if ego.crashed else Outcome.OFFROAD
        if terminated or truncated:
            return Outcome.SUCCESS
        return Outcome.TIMEOUT if env.time >= _LONGEST_EPISODE else None

    def _hand_to_own_driver(self) -> None:
        """IDM and MOBIL, as its traffic has them, aiming for the speed limit."""
        env, ego = self._env, self._env.vehicle
        driver = import_extra("highway_env.vehicle.behavior", "highway-env").IDMVehicle.create_from(
            ego
        )
        driver.target_speed = max(ego.lane.speed_limit, ego.speed)
        env.road.vehicles[env.road.vehicles.index(ego)] = env.vehicle = driver
