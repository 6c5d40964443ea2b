"""SUMO as a host. It places a vehicle by its front bumper, in degrees clockwise from north."""

import functools
import itertools
import math
import warnings
from pathlib import Path
from typing import Any

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.reading import reading
from lanewise.hosts.host import Host, SensedVehicles, state_at
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.maps.sumo import read_sumo
from lanewise.world.vehicle import Body

GOAL_LENGTH = 30.0  # m at the end of an edge
_ARRIVING = 8.0  # m before the end of a route from which SUMO drives, as ours might stop short
_ANYWHERE = 2  # keepRoute of moveToXY: the exact point, on whichever lane is there
_NO_CHECKS = 32  # the speed mode that also disregards the right of way inside junctions


class SumoHost(Host):
    """A running SUMO simulation, in which behaviors drive the vehicles that you hand over.

    Vehicles are named by their ids, and head along their routes unless they are given a goal.

    Args:
        sumo: the module `libsumo` or `traci`, or a TraCI connection, with a simulation started.
        map: its network, if you have loaded that already.
    """

    def __init__(self, sumo: Any, map: Map | None = None) -> None:
        self._sumo = sumo
        network = Path(sumo.simulation.getOption("net-file"))
        super().__init__(map or _map_of(network.resolve(), network.stat().st_mtime_ns))
        self._lanes = {lane.id: lane for lane in self.map.lanes}
        self._own_modes: dict[str, tuple[int, int]] = {}
        self._bodies: dict[str, Body] = {}
        self._speeds: dict[str, float] = {}  # of our vehicles, at the end of their latest step
        self._routes: dict[str, tuple[str, ...]] = {}  # what is left of theirs
        self._route_goal = functools.lru_cache(maxsize=256)(self._goal_along)
        if sumo.simulation.getOption("collision.action") in ("teleport", "none"):
            warnings.warn(
                "SUMO will not report the collisions of lanewise's vehicles: start it with "
                "--collision.action warn",
                stacklevel=2,
            )

    def sense(self) -> SensedVehicles:
        """The state and body of each vehicle on the road, by its id."""
        vehicles, time = self._sumo.vehicle, self._sumo.simulation.getTime()
        self._bodies = {id: self._bodies.get(id) or self._body(id) for id in vehicles.getIDList()}
        seen = {}
        for id, body in self._bodies.items():
            (x, y), heading = vehicles.getPosition(id), math.radians(90 - vehicles.getAngle(id))
            if x < -1e9:
                continue  # it is being teleported
            if id in self._routes:
                self._keep_route(id)
            nose = body.length - body.rear_overhang
            axle = x - nose * math.cos(heading), y - nose * math.sin(heading)
            # SUMO takes a vehicle for stopped if it would have run past its old lane's end.
            speed = self._speeds[id] if id in self._speeds else vehicles.getSpeed(id)
            seen[id] = (time, *axle, heading, max(speed, 0.0)), body
        return seen

    def follow(self, vehicle: str, trajectory: Floats, dt: float) -> None:
        """Put a vehicle where `trajectory` is after `dt`, which has to be SUMO's step length."""
        vehicles, step = self._sumo.vehicle, self._sumo.simulation.getDeltaT()
        if not math.isclose(dt, step):
            raise InputError(f"dt must be SUMO's step length, {step:g} s, not {dt:g}")
        _, x, y, heading, speed = state_at(trajectory, dt).tolist()
        route = self.remaining_route(vehicle)
        # A vehicle that is put in its place never arrives.
        if (
            len(route) == 1
            and distance_to_edge_end(self._sumo, vehicle, route[0]) < _ARRIVING + speed * dt
        ):
            self.release(vehicle)
            return
        if vehicle not in self._own_modes:
            modes = vehicles.getSpeedMode(vehicle), vehicles.getLaneChangeMode(vehicle)
            self._own_modes[vehicle] = modes
            vehicles.setSpeedMode(vehicle, _NO_CHECKS)
            vehicles.setLaneChangeMode(vehicle, 0)
        body = self._bodies[vehicle]
        nose = body.length - body.rear_overhang
        bumper = x + nose * math.cos(heading), y + nose * math.sin(heading)
        vehicles.moveToXY(vehicle, "", -1, *bumper, (90 - math.degrees(heading)) % 360, _ANYWHERE)
        vehicles.setSpeed(vehicle, max(speed, 0.0))  # or SUMO would infer the step's mean
        self._speeds[vehicle], self._routes[vehicle] = speed, route

    def release(self, vehicle: str) -> None:
        """Give a vehicle back to SUMO's driver, with its earlier speed and lane-change modes."""
        if modes := self._own_modes.pop(vehicle, None):
            vehicles = self._sumo.vehicle
            if vehicle in (*vehicles.getIDList(), *vehicles.getTeleportingIDList()):
                self._keep_route(vehicle)
                vehicles.setSpeed(vehicle, -1)
                vehicles.setSpeedMode(vehicle, modes[0])
                vehicles.setLaneChangeMode(vehicle, modes[1])
            del self._speeds[vehicle], self._routes[vehicle]

    def remaining_route(self, vehicle: str) -> tuple[str, ...]:
        """Internal: the edges that a vehicle has yet to finish."""
        return self._routes.get(vehicle) or route_ahead(self._sumo, vehicle)

    def _keep_route(self, vehicle: str) -> None:
        """In a junction, SUMO may put a vehicle on a lane that overlaps its own, and route it so.

        Such a route has at most two edges. A longer one is the user's.
        """
        vehicles, kept = self._sumo.vehicle, self._routes[vehicle]
        present, edge = route_ahead(self._sumo, vehicle), vehicles.getRoadID(vehicle)
        if len(present) > 2:
            self._routes[vehicle] = present
        elif edge in kept:
            self._routes[vehicle] = kept = kept[kept.index(edge) :]
            if present != kept:
                vehicles.setRoute(vehicle, kept)

    def _body(self, id: str) -> Body:
        return Body.of_size(self._sumo.vehicle.getLength(id), self._sumo.vehicle.getWidth(id))

    def _goal_of(self, vehicle: str) -> Goal | None:
        """The end of its route, or of the part before that comes to an edge again."""
        route = self.remaining_route(vehicle)
        first_visits = tuple(dict.fromkeys(route))
        pairs = itertools.takewhile(
            lambda pair: pair[0] == pair[1], zip(route, first_visits, strict=False)
        )
        return self._route_goal(tuple(edge for edge, _ in pairs))

    def _goal_along(self, route: tuple[str, ...]) -> Goal | None:
        lanes = [self._lanes_of(edge) for edge in route]
        on_edges = {lane.id for each in lanes for lane in each}
        # The lanes inside a junction lead only to the next edge that they were built for.
        via, pending = set(on_edges), [*on_edges]
        while pending:
            onward = self.map.lane(pending.pop()).successors
            inside = [id for id in onward if id.startswith(":") and id not in via]
            via.update(inside)
            pending += inside
        ends = {lane.id: (max(lane.length - GOAL_LENGTH, 0), lane.length) for lane in lanes[-1]}
        return Goal(self.map, ends, via=sorted(via)) if ends else None

    def _lanes_of(self, edge: str) -> list[Lane]:
        ids = (f"{edge}_{index}" for index in range(self._sumo.edge.getLaneNumber(edge)))
        return [self._lanes[id] for id in ids if id in self._lanes]


def route_ahead(sumo: Any, vehicle: str) -> tuple[str, ...]:
    """From the edge that it is on or, in a junction, has come from."""
    return tuple(sumo.vehicle.getRoute(vehicle)[max(sumo.vehicle.getRouteIndex(vehicle), 0) :])


def distance_to_edge_end(sumo: Any, vehicle: str, edge: str) -> float:
    """Metres to the end of `edge`. Infinite unless it is on that one."""
    vehicles = sumo.vehicle
    if vehicles.getRoadID(vehicle) != edge:
        return math.inf
    return float(
        sumo.lane.getLength(vehicles.getLaneID(vehicle)) - vehicles.getLanePosition(vehicle)
    )


@functools.lru_cache(maxsize=2)
def _map_of(network: Path, modified: int) -> Map:
    """Not `load_map`, since SUMO also takes a compressed file, and has checked it."""
    with reading(network) as omissions:
        return read_sumo(network, omissions)
