"""The ego among recorded vehicles."""

import functools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import shapely
from pydantic import Field

from lanewise.common.checks import Floats, InputError, check_known, duration_in_seconds
from lanewise.common.config import LATER
from lanewise.common.native import core
from lanewise.fileio.reading import reading
from lanewise.fileio.unpacking import plain_suffix
from lanewise.maps.goal import Goal
from lanewise.maps.lane import distances_along
from lanewise.maps.loading import read_map
from lanewise.maps.map import Map
from lanewise.maps.signals import SignalChoice
from lanewise.recordings import argoverse
from lanewise.recordings.commonroad import read_commonroad
from lanewise.recordings.lights import lights_beside, with_lights
from lanewise.recordings.recording import PlanningProblem, RecordedVehicle, Recording
from lanewise.recordings.tracks import TRACK_SUFFIXES, read_tracks
from lanewise.scenarios.options import Drivers, MapFile, TimeLimit
from lanewise.scenarios.scenario import LONGEST_SUBSTEP
from lanewise.scenarios.scene import Layout, PlayerGoals, Scene
from lanewise.scenarios.targets import PROBLEM_CAR, TargetGoal
from lanewise.world.kinds import Kind
from lanewise.world.vehicle import CAR, Body, corners

GOAL_LENGTH = 10.0  # m before the end of a recorded vehicle's way
SHORTEST_DRIVE = 15.0  # m; a seed draws among the vehicles that drive this far, if any do
MOST_DRAWN = 1024  # vehicles or planning problems among which a seed draws
MOST_DESTINATIONS = 2000  # each holds the way from every lane
SPARE_TIME = 1.5  # times what the recorded driver took


class Drive(NamedTuple):
    """What a vehicle that is driven has to do in a recording."""

    id: int
    body: Body
    start: Floats  # (5,), at the rear axle and on the recording's clock
    goal: Goal
    duration: float  # s
    distance: float = math.inf  # m
    kind: Kind = "car"


class RecordedScenario(Scene):
    """A CommonRoad file, an Argoverse scene, or a track file and its map, at the file's own dt."""

    name = "recording"

    file: MapFile
    road: MapFile | None = Field(None, alias="map")  # of a track file
    pedestrians: Annotated[MapFile | None, LATER] = (
        None  # a second track file, of the same recording
    )
    lights: Annotated[MapFile | None, LATER] = None  # a track file's; by default those beside it
    signals: Annotated[bool, LATER] = True  # whether the map's lights, signs and markings count
    header_offset: bool = False
    origin: tuple[float, float] | None = None
    case: int | None = None  # of a track file that holds several
    ego: int | str | None = Field(
        None, union_mode="left_to_right"
    )  # a problem, or a vehicle to take over
    reactive: bool = False
    time_limit: TimeLimit = 3600.0  # cuts the file's own short

    def __init__(self, /, **options: Any) -> None:
        # The fields are checked before the file is read, and again with its time step.
        provisional: dict[str, Any] = options | {"dt": 0.2, "substeps": 4}
        super().__init__(**provisional)
        recording = self.recording
        dt = duration_in_seconds("dt", options.get("dt", recording.dt))
        substeps = max(4, math.ceil(dt / LONGEST_SUBSTEP))
        timing: dict[str, Any] = {"dt": dt, "substeps": substeps}
        super().__init__(**timing | options)
        self.__dict__["recording"] = recording

    @functools.cached_property
    def recording(self) -> Recording:
        """Internal: what its file holds."""
        if plain_suffix(self.file) == argoverse.SUFFIX:
            self._refuse_options_of_tracks()
            return argoverse.read_argoverse(self.file, self._argoverse_map(), self.signals)
        if self.road is not None:
            return self._read_tracks(self.road)
        if plain_suffix(self.file) in TRACK_SUFFIXES:
            raise InputError(f"{self.file}: a track file needs its map: give map=FILE")
        self._refuse_options_of_tracks()
        return read_commonroad(self.file, signals=self.signals)

    def files(self) -> list[Path]:
        is_argoverse = plain_suffix(self.file) == argoverse.SUFFIX
        return [
            *dict.fromkeys([*super().files(), *([self._argoverse_map()] if is_argoverse else [])])
        ]

    def _argoverse_map(self) -> Path:
        return self.road or argoverse.map_beside(self.file)

    def _refuse_options_of_tracks(self) -> None:
        options = self.header_offset, self.origin, self.pedestrians, self.lights
        if any(options) or self.case is not None:
            raise InputError(
                "lights, pedestrians, header_offset, origin and case are for track files and their "
                "maps"
            )

    def _read_tracks(self, road: Path) -> Recording:
        states = self.lights or lights_beside(self.file, self.pedestrians)
        choice: SignalChoice = "recorded" if states and self.signals else self.signals
        with reading(road) as omissions:
            map = read_map(road, omissions, self.header_offset, self.origin, choice)
        recording = read_tracks(self.file, map, case=self.case, pedestrians=self.pedestrians)
        if not self.signals:
            return recording
        return with_lights(recording, states, is_required=self.lights is not None)

    def _lay_out(self) -> Layout:
        map, _, vehicles, *_ = self.recording
        drives = self._not_lost(self._ego_drives())
        trips = [
            core.Trip(
                drive.goal.native,
                min(drive.duration, self.time_limit),
                _at_start(map, drive),
                recording_start=drive.start[0],
            )
            for drive in drives
        ]
        moving = sorted(
            (each for each in vehicles if not each.is_static), key=lambda each: each.states[0, 0]
        )
        last_lanes = [map.project(*each.states[-1, 1:4]).lane for each in moving]
        destinations = {lane: number for number, lane in enumerate(dict.fromkeys(last_lanes))}
        if len(destinations) > MOST_DESTINATIONS:
            raise InputError(
                f"{self.file}: its vehicles may end in at most {MOST_DESTINATIONS:,} lanes"
            )
        traffic = core.Traffic(
            trips,
            spacing=(2 * CAR.length, 2 * CAR.length),
            speed=(0, 0),
            drivers=Drivers().native,
            placed=[_parked(map, each) for each in vehicles if each.is_static],
            recorded=[
                core.Recorded(
                    map.native, each.id, *_at_rear_axle(each), destinations[lane], each.kind
                )
                for each, lane in zip(moving, last_lanes, strict=True)
            ],
            is_reactive=self.reactive,
            routes=[map.route_to(lane.id) for lane in destinations],
        )
        return Layout(map, [drive.goal for drive in drives], traffic, self.recording.names)

    def _player_goals(self) -> PlayerGoals:
        map, _, vehicles, *_ = self.recording
        drives = {}
        for drive in _drives(map, [each for each in vehicles if each.is_motor_vehicle]):
            start, end = drive.start[0], drive.start[0] + drive.duration / SPARE_TIME
            drives[drive.id] = drive.goal.native, start, end, min(drive.duration, self.time_limit)
        return PlayerGoals(drives=drives)

    def _not_lost(self, drives: Sequence[Drive]) -> list[Drive]:
        """The drives that are not over before their first step."""
        faults = [_fault_at_start(self.recording, drive) for drive in drives]
        if all(faults):
            raise InputError(f"{self.file}: the ego, {drives[0].id}, {faults[0]}")
        return [drive for drive, fault in zip(drives, faults, strict=True) if not fault]

    def _ego_drives(self) -> Sequence[Drive]:
        """What a seed draws among: the chosen one, the file's problems, or its cars' drives."""
        map, dt, vehicles, problems, _, names = self.recording
        if isinstance(self.ego, str):
            check_known("ego", self.ego, names)
        ego = names[self.ego] if isinstance(self.ego, str) else self.ego
        taken = {each.id for each in vehicles}
        if chosen := [each for each in problems if ego in (None, each.id)]:
            if len(chosen) > MOST_DRAWN:
                raise InputError(f"{self.file} has over {MOST_DRAWN:,} problems: choose one as ego")
            return [_drive_of_problem(map, dt, each, taken) for each in chosen]
        if ego is not None and ego not in taken:
            ids = ", ".join(str(id) for id in sorted(taken | {each.id for each in problems})[:10])
            raise InputError(f"ego: {self.file} has no vehicle {ego}. Its ids begin with {ids}")
        cars = [
            each for each in vehicles if ego == each.id or (ego is None and each.is_motor_vehicle)
        ]
        if self.road is not None and not cars:
            raise InputError(
                f"{self.file} holds no motor vehicle to be the ego. A track file of pedestrians "
                "goes with that of the vehicles, as pedestrians=FILE"
            )
        drives = list(_drives(map, cars[:: math.ceil(len(cars) / MOST_DRAWN) or 1]))
        if not drives:
            who = "no car is" if ego is None else f"vehicle {ego} is not"
            raise InputError(
                f"{self.file}: {who} ever moving wholly on the road. Is this the right map, and "
                "are its coordinates the recording's?"
            )
        long_enough = [each for each in drives if each.distance >= SHORTEST_DRIVE]
        recording_car = [
            each for each in long_enough if each.id == names.get(argoverse.RECORDING_CAR)
        ]
        return recording_car or long_enough or drives


def _fault_at_start(recording: Recording, drive: Drive) -> str | None:
    if drive.duration <= 0:
        return "starts after the time of its goal"
    if not _at_start(recording.map, drive).is_on_road(recording.map.native):
        return "starts partly or wholly off the road"
    now, footprint = drive.start[0], shapely.Polygon(corners(drive.start, drive.body))
    for other in recording.vehicles:
        times = other.states[:, 0]
        if other.id == drive.id or not (other.is_static or times[0] <= now <= times[-1]):
            continue
        state = other.states[np.abs(times - now).argmin()]
        if math.dist(state[1:3], drive.start[1:3]) < other.length + other.width + drive.body.length:
            body = Body.of_size(other.length, other.width)
            if footprint.intersects(shapely.Polygon(corners(_shifted(state[None], body)[0], body))):
                return f"starts in collision with {other.id}"
    return None


def _shifted(states: Floats, body: Body) -> Floats:
    """States (n, 5) moved from the box's centre to the rear axle."""
    back = body.length / 2 - body.rear_overhang
    moved = states.copy()
    moved[:, 1:3] -= back * np.column_stack([np.cos(states[:, 3]), np.sin(states[:, 3])])
    return moved


def _at_rear_axle(vehicle: RecordedVehicle) -> tuple[Body, Floats]:
    body = Body.of_size(vehicle.length, vehicle.width)
    return body, _shifted(vehicle.states, body)


def _at_start(map: Map, drive: Drive) -> core.Placed:
    state = drive.start.tolist()
    return core.Placed(map.native, drive.id, drive.body, state, core.Command(), drive.kind)


def _parked(map: Map, obstacle: RecordedVehicle) -> core.Placed:
    body, states = _at_rear_axle(obstacle)
    state = [*states[0, :4], 0.0]
    return core.Placed(map.native, obstacle.id, body, state, core.Command.parked(), obstacle.kind)


def _drive_of_problem(map: Map, dt: float, problem: PlanningProblem, taken: set[int]) -> Drive:
    start = _shifted(problem.start[None], PROBLEM_CAR)[0]
    id = max(taken) + 1 if problem.id in taken else problem.id
    duration = max(target.time[1] for target in problem.targets) - start[0]
    return Drive(id, PROBLEM_CAR, start, TargetGoal(map, problem, dt), duration)


def _drives(map: Map, vehicles: Sequence[RecordedVehicle]) -> Iterator[Drive]:
    """For each vehicle, from its first state wholly on the road to its last."""
    road = map.drivable_area.buffer(-0.02)
    shapely.prepare(road)
    for vehicle in vehicles:
        body, states = _at_rear_axle(vehicle)
        on_road = (state for state in states if road.covers(shapely.Polygon(corners(state, body))))
        if (first := next(on_road, None)) is None:
            continue
        last = next(
            each for each in states[::-1] if road.covers(shapely.Polygon(corners(each, body)))
        )
        driven = states[(states[:, 0] >= first[0]) & (states[:, 0] <= last[0])]
        distance = float(distances_along(driven[:, 1:3])[-1])
        if distance > 0:
            lane, s, _, _ = map.project(*last[1:4])
            s = min(max(s, 0.0), lane.length)
            start = max(s - min(GOAL_LENGTH, distance / 4), 0.0)
            goal = Goal(map, {lane.id: (min(start, 0.99 * lane.length), s + GOAL_LENGTH)})
            duration = SPARE_TIME * (last[0] - first[0])
            yield Drive(vehicle.id, body, first, goal, duration, distance, vehicle.kind)
