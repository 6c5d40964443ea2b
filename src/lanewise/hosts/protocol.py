"""The line protocol of `lanewise serve`: a JSON request on each line, and a reply to each."""

import json
import re
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import pydantic
from pydantic import Field

from lanewise.common.checks import Floats, InputError, check_known
from lanewise.common.config import Config
from lanewise.common.version import VERSION
from lanewise.hosts.host import Host, SensedVehicles
from lanewise.maps.goal import Goal
from lanewise.maps.loading import load_map
from lanewise.maps.map import Map
from lanewise.maps.signals import LightState
from lanewise.scenarios.placing import (
    CrosswalkFields,
    GoalFields,
    LaneFields,
    LightFields,
    Size,
    StopLineFields,
    with_given_signals,
)
from lanewise.world.kinds import Kind
from lanewise.world.lights import LightStates
from lanewise.world.states import LATEST_TIME
from lanewise.world.vehicle import CAR, Body
from lanewise.world.world import Planner

PROTOCOL = 1
LONGEST_LINE = 16 * 2**20  # bytes
_KEPT_GOALS = 256
_VEHICLE_NUMBER = re.compile(r"(?<=\bvehicle )\d+")

Name = pydantic.StrictInt | pydantic.StrictStr


class MapRequest(Config):
    file: Path | None = None
    lanes: tuple[LaneFields, ...] | None = None
    signals: bool = True  # whether a file's own lights, signs and markings count
    stop_lines: tuple[StopLineFields, ...] = ()  # these three come on top of a file's own
    crosswalks: tuple[CrosswalkFields, ...] = ()
    lights: tuple[LightFields, ...] = ()

    def build(self) -> Map:
        if (self.file is None) == (self.lanes is None):
            raise InputError("give either file or lanes")
        if self.file:
            map = load_map(self.file, signals=self.signals)
        else:
            map = Map(each.build() for each in self.lanes or ())
        return with_given_signals(map, self.stop_lines, self.crosswalks, self.lights)


class VehicleFields(Config):
    id: Name
    x: float
    y: float
    heading: float
    speed: float = Field(ge=0, le=200)
    length: Size = CAR.length
    width: Size = CAR.width
    rear_overhang: float | None = None  # these two are a car's shares of the length by default
    wheelbase: float | None = None
    kind: Kind | None = None  # guessed from the size by default

    @property
    def body(self) -> Body:
        given = self.model_dump(include={"rear_overhang", "wheelbase"}, exclude_none=True)
        return Body.of_size(self.length, self.width)._replace(**given)


class Driven(Config):
    id: Name
    goal: GoalFields | None = None


class PlanRequest(Config):
    time: float = Field(ge=-LATEST_TIME, le=LATEST_TIME)
    dt: float = Field(le=10)
    vehicles: tuple[VehicleFields, ...] = Field(max_length=100_000)
    drive: tuple[Driven, ...] = Field(max_length=4096)
    lights: dict[str, LightState] = Field(default_factory=dict)  # the others follow their cycles


class RemoteHost(Host):
    """The simulator at the other end, as its latest request describes it."""

    def __init__(self, map: Map) -> None:
        super().__init__(map)
        self.seen: SensedVehicles = {}
        self.kinds: dict[Any, str] = {}
        self.lights: LightStates = {}
        self.goals: dict[Any, Goal | None] = {}  # of the vehicles that the request asks to drive
        self.trajectories: dict[Any, Floats] = {}  # that they are to follow

    def sense(self) -> SensedVehicles:
        return self.seen

    def sense_kinds(self) -> Mapping[Any, str]:
        return self.kinds

    def sense_lights(self) -> LightStates:
        return self.lights

    def follow(self, vehicle: Any, trajectory: Floats, dt: float) -> None:
        self.trajectories[vehicle] = trajectory  # it moves the vehicle on getting the reply

    def drive(self, dt: float) -> dict[Any, Floats]:
        """Errors name a vehicle as the request does, and not by its number in a behavior's view."""
        try:
            return super().drive(dt)
        except InputError as error:
            names = {str(number): repr(name) for name, number in self._ids.items()}
            text = _VEHICLE_NUMBER.sub(lambda found: names.get(found[0], found[0]), str(error))
            raise InputError(text) from None

    def assign(self, behavior: Planner | None) -> None:
        """A vehicle keeps its memory for as long as each request asks to drive it."""
        for id in self._drivers.keys() - self.goals:
            self.set_behavior(id, None)
        for id in self.goals:
            if id not in self._drivers:
                self.set_behavior(id, behavior)

    def _goal_of(self, vehicle: Any) -> Goal | None:
        return self.goals.get(vehicle)


class Server:
    """Answers requests, with a copy of `behavior` for each vehicle that it is asked to drive."""

    def __init__(self, behavior: Planner | None) -> None:
        self.behavior = behavior
        self._host: RemoteHost | None = None
        self._goals: dict[GoalFields, Goal] = {}

    @property
    def host(self) -> RemoteHost:
        if self._host is None:
            raise InputError("send a map first")
        return self._host

    def answer(self, request: Any) -> dict[str, Any]:
        if not isinstance(request, dict) or "type" not in request:
            raise InputError('a request is an object with a "type"')
        fields = dict(request)
        check_known("type", kind := fields.pop("type"), ("map", "plan", "reset"))
        if kind == "map":
            self._host, self._goals = RemoteHost(MapRequest(**fields).build()), {}
            return {"lanes": len(self.host.map.lanes)}
        if kind == "reset":
            Config(**fields)
            self._host = RemoteHost(self.host.map)
            return {}
        plan = PlanRequest(**fields)
        self.update_host(plan)
        self.host.assign(self.behavior)
        trajectories = self.host.drive(plan.dt)
        return {"trajectories": [trajectories[each.id].tolist() for each in plan.drive]}

    def update_host(self, request: PlanRequest) -> None:
        """Check the vehicles and goals of a request, and show it all to the host."""
        host = self.host
        seen = {
            each.id: ((request.time, each.x, each.y, each.heading, each.speed), each.body)
            for each in request.vehicles
        }
        if len(seen) < len(request.vehicles):
            raise InputError("vehicles: two have the same id")
        goals = {each.id: self._goal(each.goal) for each in request.drive}
        if len(goals) < len(request.drive):
            raise InputError("drive: a vehicle is named twice")
        if missing := [id for id in goals if id not in seen]:
            raise InputError(f"drive: {missing[0]!r} is not among the vehicles")
        host.seen, host.goals, host.trajectories = seen, goals, {}
        host.kinds = {each.id: each.kind for each in request.vehicles if each.kind}
        host.lights = request.lights

    def _goal(self, fields: GoalFields | None) -> Goal | None:
        if fields is not None and fields not in self._goals:
            if len(self._goals) >= _KEPT_GOALS:
                self._goals.clear()
            self._goals[fields] = fields.build(self.host.map)
        return None if fields is None else self._goals[fields]


def serve(behavior: Planner, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Until `requests` ends."""
    server = Server(behavior)
    send(replies, greeting())
    for line in _lines(requests):
        try:
            reply = server.answer(_parsed(line))
        except InputError as error:
            reply = {"error": str(error)}
        except (Exception, SystemExit) as error:  # the behavior's own
            traceback.print_exc()
            reply = {"error": f"{type(error).__name__}: {error}"}
        send(replies, reply)


def greeting() -> dict[str, Any]:
    return {"protocol": PROTOCOL, "lanewise": VERSION}


def send(stream: IO[bytes], message: dict[str, Any]) -> None:
    stream.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
    stream.flush()


def _lines(stream: IO[bytes]) -> Iterator[bytes | None]:
    """None for one that is too long, which is never held whole. Blank ones are passed over."""
    while line := stream.readline(LONGEST_LINE + 1):
        if len(line) <= LONGEST_LINE:
            yield from [line] if line.strip() else []
            continue
        while line and not line.endswith(b"\n"):
            line = stream.readline(LONGEST_LINE)
        yield None


def _parsed(line: bytes | None) -> Any:
    if line is None:
        raise InputError(f"a line may have at most {LONGEST_LINE // 2**20} MB")
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not JSON: {error}") from None
