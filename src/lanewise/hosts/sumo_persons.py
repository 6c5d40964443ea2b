"""SUMO's persons, whom it reports like vehicles: by their front, in degrees from north."""

import functools
import operator
from typing import Any, NamedTuple

from lanewise.common.extras import import_extra
from lanewise.hosts.sumo_vehicles import State, state_behind
from lanewise.world.vehicle import Body

_VARIABLES = ("VAR_POSITION", "VAR_ANGLE", "VAR_SPEED", "VAR_TYPE", "VAR_VEHICLE")
_ANY_DISTANCE = 1e7  # m


class Person(NamedTuple):
    """A name for one, since a vehicle may have the same id."""

    id: str


class PersonReader:
    """Asks for all persons in one request, as `VehicleReader` does for vehicles."""

    def __init__(self, sumo: Any) -> None:
        self._sumo = sumo
        constants = import_extra("traci.constants", "sumo")
        self._domain = constants.CMD_GET_PERSON_VARIABLE
        self._variables = [getattr(constants, name) for name in _VARIABLES]
        # Around the simulation itself, the answers would be mixed with those about vehicles.
        self._anchor = sumo.junction.getIDList()[0]
        self._body_of = functools.cache(self._read_body)

    def read(self, time: float) -> dict[Person, tuple[State, Body]]:
        """Those who walk or wait, and not those who ride. `time` is the present one."""
        if not self._sumo.person.getIDCount():
            return {}
        junctions, pick = self._sumo.junction, operator.itemgetter(*self._variables)
        request = self._domain, _ANY_DISTANCE, self._variables, time, time
        junctions.subscribeContext(self._anchor, *request)
        seen = {}
        for id, values in junctions.getContextSubscriptionResults(self._anchor).items():
            if self._variables[-1] in values:  # or it answers a subscription of the user's
                front, angle, speed, type_id, vehicle = pick(values)
                if not vehicle and front[0] > -1e9:
                    body = self._body_of(type_id)
                    seen[Person(id)] = state_behind(front, angle, speed, time, body), body
        return seen

    def _read_body(self, type_id: str) -> Body:
        types = self._sumo.vehicletype
        return Body.of_size(types.getLength(type_id), types.getWidth(type_id))
