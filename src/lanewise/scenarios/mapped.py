"""Generated and hand-placed traffic on any map."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pydantic
import shapely
from pydantic import Field

from lanewise.common.checks import Floats, InputError
from lanewise.common.config import make_named
from lanewise.common.native import core
from lanewise.maps.loading import load_map
from lanewise.maps.map import Map
from lanewise.maps.sharing import for_heavy_traffic, shared_map, without_signals
from lanewise.scenarios.builtin import FIXED_ROADS
from lanewise.scenarios.options import Density, Drivers, MapFile, Range, StartSpeed, TimeLimit
from lanewise.scenarios.placing import (
    CrosswalkFields,
    GoalFields,
    LaneFields,
    LightFields,
    Start,
    StopLineFields,
    Vehicle,
    with_given_signals,
)
from lanewise.scenarios.road_users import CLASSES, Mix, people_on, usual_people
from lanewise.scenarios.scene import Layout, PlayerGoals, Scene
from lanewise.scenarios.script_steps import elements_of
from lanewise.scenarios.storyboard import EGO, Element, build_script
from lanewise.scenarios.trips import Trip, entries_of, find_trips, routes_out_of, trip_to
from lanewise.world.vehicle import CAR, corners

METRES_PER_CAR = {"light": 120.0, "medium": 60.0, "dense": 30.0}  # of lane outside junctions
TIGHTEST_METRES_PER_CAR = 14.0  # cars placed at random fit no closer
MOST_BY_DENSITY = 500


def _kind_of_road(value: Any) -> str:
    if isinstance(value, str) and value in FIXED_ROADS:
        return "built-in"
    return "file" if isinstance(value, str | Path) else "lanes"


def _plain_road(road: str | Path | Sequence[LaneFields]) -> Any:
    return str(road) if isinstance(road, str | Path) else [lane.to_dict() for lane in road]


Road = Annotated[
    Annotated[str, pydantic.Tag("built-in")]
    | Annotated[MapFile, pydantic.Tag("file")]
    | Annotated[tuple[LaneFields, ...], pydantic.Tag("lanes")],
    pydantic.Discriminator(_kind_of_road),
    # Older versions of pydantic would write the lanes as if they were a path.
    pydantic.PlainSerializer(_plain_road),
]


class MapScenario(Scene):
    """Whatever is not given is drawn from the seed: the traffic, the ego's start and its goal."""

    name = "map"

    road: Road = Field(alias="map")
    header_offset: bool = False
    origin: tuple[float, float] | None = None
    signals: bool = True  # whether the map's own lights, signs and markings count
    stop_lines: tuple[StopLineFields, ...] = ()  # these three come on top of the map's own
    crosswalks: tuple[CrosswalkFields, ...] = ()
    lights: tuple[LightFields, ...] = ()
    time_limit: TimeLimit = 60.0
    density: Density = "medium"
    vehicles: int | None = Field(None, ge=1, le=4096)  # in place of the density; all included
    mix: Mix = Mix()
    people: int | None = Field(None, ge=0, le=1000)  # on foot, beside the vehicles
    speed: Range[StartSpeed] = (0.0, 50.0)  # bounds the start speeds, which suit each lane
    drivers: Drivers = Drivers()
    distance: float = Field(250.0, ge=10)  # m; the most from a drawn start to a drawn goal
    ego: Start | None = None
    goal_fields: GoalFields | None = Field(None, alias="goal")
    placed: tuple[Vehicle, ...] = Field((), max_length=4095)

    def _lay_out(self) -> Layout:
        map = self.build_map()
        places = map.native.free_places()
        fixed = self._place(map)
        ego = fixed.pop(0, None)
        starts = self._starts(map, places)
        if self.goal_fields is None:
            trips = find_trips(map, places, starts, self.distance)
        elif ego is None and self.goal_fields.sections:
            trips = [trip_to(self.goal_fields.build(map, self.time_limit), starts, self.distance)]
        else:
            trips = [Trip(self.goal_fields.build(map, self.time_limit), starts)]
        traffic = core.Traffic(
            [
                core.Trip(goal.native, self.time_limit, ego, None if ego else starts[:, :2])
                for goal, starts in trips
            ],
            spacing=(2 * CAR.length, 2 * CAR.length),
            speed=self.speed,
            drivers=self.drivers.native,
            scatter=core.Scatter(
                map.native,
                self._scattered(places),
                places[:, :2],
                entries_of(map, places)[:, :2],
                self.mix.shares,
            ),
            placed=list(fixed.values()),
            routes=routes_out_of(map),
            classes=[each.native for each in CLASSES],
            people=people_on(map, self._people(map)),
            script=self._script(map),
        )
        return Layout(map, [trip.goal for trip in trips], traffic)

    def _player_goals(self) -> PlayerGoals:
        return PlayerGoals(distance=self.distance)

    def build_map(self) -> Map:
        """Internal: its map alone, without the traffic and the goals."""
        map = with_given_signals(self._given_map(), self.stop_lines, self.crosswalks, self.lights)
        return for_heavy_traffic(map) if self.mix.has_heavy_traffic else map

    def _given_map(self) -> Map:
        if isinstance(self.road, Path):
            options = self.model_dump(include={"header_offset", "origin", "signals"})
            return load_map(self.road, **options)
        if isinstance(self.road, str):
            return make_named("scenario", FIXED_ROADS, self.road, {}).map
        map = shared_map(lane.build() for lane in self.road)
        return map if self.signals else without_signals(map)

    def _starts(self, map: Map, places: Floats) -> Floats:
        """The places at which the ego may start."""
        if self.ego is not None and self.ego.is_fixed:
            _, x, y, heading, _ = self.ego.state_on(map)
            found = map.project(x, y, heading)
            return np.array([[map.index_of(found.lane.id), found.s, x, y]])
        if self.ego is not None and self.ego.lane is not None:
            if self.ego != Start(lane=self.ego.lane):
                raise InputError("ego: without s, the start is drawn, and only lane may be given")
            places = places[places[:, 0] == map.index_of(self.ego.lane)]
        if not len(places):
            where = "the map" if self.ego is None else f"ego: lane {self.ego.lane!r}"
            raise InputError(f"{where} has no place clear of junctions and ends for a car to start")
        return places

    def _place(self, map: Map) -> dict[int, core.Placed]:
        """The hand-placed vehicles by id, the ego among them if its start is fixed."""
        starts: dict[int, Start] = {0: self.ego} if self.ego and self.ego.is_fixed else {}
        for number, vehicle in enumerate(self.placed, start=1):
            if starts.setdefault(vehicle.id or number, vehicle) is not vehicle:
                raise InputError(f"placed: two vehicles have the id {vehicle.id or number}")
        placed, footprints = {}, []
        for id, start in starts.items():
            try:
                state = start.state_on(map)
            except ValueError as error:
                raise InputError(f"{_called(id)}: {error}") from None
            own = (start.control(), start.kind) if isinstance(start, Vehicle) else (core.Command(),)
            placed[id] = core.Placed(map.native, id, start.body, state.tolist(), *own)
            footprints.append(shapely.Polygon(corners(state, start.body)))
        _check_apart(list(starts), footprints)
        if 0 in starts and not placed[0].is_on_road(map.native):
            raise InputError("ego: it starts partly or wholly off the road")
        return placed

    def _script(self, map: Map) -> core.Script | None:
        if all(each.script is None for each in self.placed):
            return None
        scripts = enumerate((each.script or () for each in self.placed), start=EGO + 1)
        steps = [step for actor, script in scripts for step in elements_of(script, map, actor)]
        return build_script(Element(steps))

    def _people(self, map: Map) -> int:
        """By default there are none if the scenario says just who is on the road."""
        if self.people is None:
            return 0 if self.placed or self.vehicles else usual_people(map)
        if self.people and not map.crosswalks:
            raise InputError("people: the map has no crosswalk for them")
        return self.people

    def _scattered(self, places: Floats) -> int:
        """How many cars are drawn. Free places lie about a metre apart."""
        given = 1 + len(self.placed)
        if self.vehicles is None:
            by_density = min(round(len(places) / METRES_PER_CAR[self.density]), MOST_BY_DENSITY)
            return 0 if self.placed else by_density
        most = given + int(len(places) / TIGHTEST_METRES_PER_CAR)
        if not given <= self.vehicles <= most:
            raise InputError(
                f"vehicles: {self.vehicles} is an impossible density. With the ego and the placed "
                f"ones, this map holds {given} to {most}"
            )
        return self.vehicles - given


def _called(id: int) -> str:
    return f"vehicle {id}" if id else "ego"


def _check_apart(ids: Sequence[int], footprints: Sequence[shapely.Polygon]) -> None:
    if footprints:
        for first, second in shapely.STRtree(footprints).query(footprints, "intersects").T:
            if first < second:
                raise InputError(f"{_called(ids[first])} and {_called(ids[second])} overlap")
