"""SUMO's vehicles as it reports them: by the front bumper, in degrees clockwise from north."""

import math
import operator
from typing import Any, NamedTuple

from lanewise.common.extras import import_extra
from lanewise.world.kinds import Kind, kind_of_size
from lanewise.world.states import LARGEST_BODY
from lanewise.world.vehicle import CAR, Body

State = tuple[float, float, float, float, float]  # time, x, y, heading and speed at the rear axle

# For each field of a `Reading`: TraCI's constant, and the function that asks for it alone.
_VARIABLES = {
    "VAR_POSITION": "getPosition",
    "VAR_ANGLE": "getAngle",
    "VAR_SPEED": "getSpeed",
    "VAR_LANE_ID": "getLaneID",
    "VAR_LANEPOSITION": "getLanePosition",
    "VAR_ROUTE_ID": "getRouteID",
    "VAR_TYPE": "getTypeID",
}
# By vehicle class. Any other is a car, or a lorry if it is long.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("truck", "trailer"), "lorry"),
    **dict.fromkeys(("bus", "coach", "tram"), "bus"),
    **dict.fromkeys(("motorcycle", "moped"), "motorcycle"),
    **dict.fromkeys(("bicycle", "scooter"), "bicycle"),
    **dict.fromkeys(("pedestrian", "wheelchair"), "pedestrian"),
}


class Reading(NamedTuple):
    """What SUMO says of a vehicle at one moment."""

    bumper: tuple[float, float]  # m
    angle: float  # degrees
    speed: float  # m/s
    lane: str  # empty while it is parked or off the network
    position: float  # m along that lane
    route_id: str  # changes whenever its route does
    type_id: str

    @property
    def edge(self) -> str:
        return edge_of(self.lane)

    def state(self, time: float, body: Body) -> State:
        return state_behind(self.bumper, self.angle, self.speed, time, body)


class VehicleReader:
    """Asks for all vehicles in one request, since over TraCI each request is a round trip."""

    def __init__(self, sumo: Any) -> None:
        self._sumo = sumo
        constants = import_extra("traci.constants", "sumo")
        self._domain = constants.CMD_GET_VEHICLE_VARIABLE
        self._variables = [getattr(constants, name) for name in _VARIABLES]
        self._getters = [getattr(sumo.vehicle, name) for name in _VARIABLES.values()]

    def read(self, time: float) -> dict[str, Reading]:
        """By id, without those that are being teleported. `time` is the present one."""
        simulation, pick = self._sumo.simulation, operator.itemgetter(*self._variables)
        # A subscription that ends at once is answered at once, and leaves nothing behind.
        simulation.subscribeContext("", self._domain, 0, self._variables, time, time)
        on_road, readings = simulation.getContextSubscriptionResults(""), {}
        for id in self._sumo.vehicle.getIDList():
            values = pick(on_road[id]) if id in on_road else [get(id) for get in self._getters]
            reading = Reading._make(values)
            if reading.bumper[0] > -1e9:
                readings[id] = reading
        return readings

    def body(self, id: str) -> Body:
        """Of a long train, the front part."""
        length, width = self._sumo.vehicle.getLength(id), self._sumo.vehicle.getWidth(id)
        return Body.of_size(min(length, LARGEST_BODY), width)

    def kind(self, id: str, body: Body) -> Kind:
        kind = _KINDS.get(self._sumo.vehicle.getVehicleClass(id))
        return kind or kind_of_size(body.length, CAR.width)


def edge_of(lane: str) -> str:
    """SUMO names a lane by its edge and its index."""
    return lane.rpartition("_")[0]


def number_of(lane: str) -> int:
    return int(lane.rpartition("_")[2])


def is_in_junction(lane_or_edge: str) -> bool:
    return lane_or_edge.startswith(":")


def nose_of(body: Body) -> float:
    """Metres from the rear axle to the front bumper."""
    return body.length - body.rear_overhang


def state_behind(
    bumper: tuple[float, float], angle: float, speed: float, time: float, body: Body
) -> State:
    (x, y), heading, nose = bumper, math.radians(90 - angle), nose_of(body)
    axle = x - nose * math.cos(heading), y - nose * math.sin(heading)
    return time, *axle, heading, max(speed, 0.0)


def bumper_of(state: State, body: Body) -> tuple[float, float]:
    _, x, y, heading, _ = state
    return x + nose_of(body) * math.cos(heading), y + nose_of(body) * math.sin(heading)


def angle_of(state: State) -> float:
    return (90 - math.degrees(state[3])) % 360
