"""The recorded states of traffic lights, as the SinD data set gives them: a row for each change."""

import contextlib
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import Omissions, reading
from lanewise.fileio.unpacking import plain_suffix
from lanewise.maps.junction_paths import direction_at
from lanewise.maps.lane import Lane
from lanewise.maps.light_cycles import joined, states_at, with_yielding
from lanewise.maps.sharing import with_signals
from lanewise.maps.signals import LightState, Signals, StopLine, TrafficLight
from lanewise.recordings.recording import RecordedVehicle, Recording
from lanewise.recordings.table import Table
from lanewise.recordings.tracks import TRACK_SUFFIXES

_FILE_NAME = re.compile(r"traff?ic_?light", re.IGNORECASE)
_TIME = "timestamp(ms)"
_STATES: Mapping[float, LightState] = {0: "red", 1: "green", 3: "yellow"}
_EVER = 1e7  # s for which the first and the last state hold
_JUNCTION_SIZE = 40.0  # m past a stop line, and to its sides
_OWN_LANE = 4.0  # m to the side of a stop line within which a vehicle passes it
_PAST_LINE = 10.0  # m within which a vehicle has only just passed it
_MOVING, _ALONG = 0.5, math.cos(math.radians(30))  # m/s, and the cosine to the lane


def lights_beside(*track_files: Path | None) -> Path | None:
    """The one file of light states in the folder of a recording, if it has one."""
    folders = dict.fromkeys(path.parent for path in track_files if path)
    for folder in folders:
        named = (each for each in folder.glob("*") if _FILE_NAME.match(each.name))
        found = [each for each in named if plain_suffix(each) in TRACK_SUFFIXES]
        if len(found) == 1:
            return found[0]
    return None


def read_lights(path: PathLike, omissions: Omissions) -> list[TrafficLight]:
    """One for each column. A first row without a time tells the states at the start."""
    table = Table(path, (_TIME,), ())
    times = table.numbers(_TIME, decimal_comma=False) / 1000
    names = [name for name in table.names if "light" in name]
    if not names or not len(times):
        raise InputError("it needs a column such as 'Traffic light 1', and a row below the header")
    for row in np.flatnonzero(np.isnan(times[1:])) + 1:
        omissions.add("rows without a time", f"line {table.lines[row]}")
    rows = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    start = times[rows[0]] if len(rows) else 0.0
    durations = [_EVER, *np.diff(times[rows]), _EVER]
    lights = []
    for name in names:
        codes = table.numbers(name, decimal_comma=False)
        for row in np.flatnonzero(~np.isin(codes, list(_STATES))):
            omissions.add("states other than 0, 1 and 3", f"line {table.lines[row]}")
        states = [_STATES.get(code, "off") for code in codes]
        before = states[0] if np.isnan(times[0]) else "off"
        cycle = joined(zip([before, *(states[row] for row in rows)], durations, strict=False))
        lights.append(TrafficLight(name, cycle, start - _EVER))
    return lights


def with_lights(recording: Recording, path: Path | None, is_required: bool) -> Recording:
    """The recording on a map whose lights show the states in a file, if there is one.

    Any other light that lacks a cycle is off, since a plan of ours would contradict the traffic.
    """
    if path is None:
        return _with_states(recording, [], Omissions())
    with reading(path) as omissions:
        recorded = []
        with contextlib.nullcontext() if is_required else omissions.skipping("light states"):
            recorded = read_lights(path, omissions)
        if not recording.map.lights:
            omissions.add("all light states, since the map has no light and no stop line")
        return _with_states(recording, recorded, omissions)


def _with_states(
    recording: Recording, recorded: Sequence[TrafficLight], omissions: Omissions
) -> Recording:
    map = recording.map
    signals, lanes = map.parts()[0].signals, {lane.id: lane for lane in map.lanes}
    by_name = {_plain(light.id): light for light in recorded}
    for_vehicles = [light for light in recorded if "pedestrian" not in light.id]
    lights = []
    for light in signals.lights:
        own = by_name.get(_plain(light.id))
        if own is None and light.cycle:
            continue
        lines = [line for line in map.stop_lines if line.light == light.id]
        if (own := own or _heeded(for_vehicles, lines, lanes, recording)) is None:
            omissions.add("lights that no column fits, now off", light.id)
            own = TrafficLight(light.id, [("off", 1.0)])
        lights.append(TrafficLight(light.id, own.cycle, own.offset))
    if not lights:
        return recording
    timed = with_yielding(signals._replace(lights=lights), lanes).lights
    return recording._replace(map=with_signals(map, Signals(lights=timed)))


def _plain(name: str) -> str:
    return name.lower().replace(" ", "_").removeprefix("vehicle_")


def _heeded(
    recorded: Sequence[TrafficLight],
    lines: Sequence[StopLine],
    lanes: Mapping[str, Lane],
    recording: Recording,
) -> TrafficLight | None:
    """The light that is most often green as road users go the way of these lines, if mostly so."""
    directions = [direction_at(line, lanes) for line in lines]
    going = (_times_going(each, lines, directions) for each in recording.vehicles)
    if not recorded or not (passes := [times for times in going if len(times)]):
        return None
    shares = [
        np.mean([np.mean(np.equal(states_at(light, times), "green")) for times in passes])
        for light in recorded
    ]
    return recorded[int(np.argmax(shares))] if max(shares) > 0.5 else None


def _times_going(
    user: RecordedVehicle, lines: Sequence[StopLine], directions: Sequence[complex]
) -> Floats:
    """When a vehicle has just passed one of the lines, or a person walks alongside that traffic."""
    times, x, y, headings, speeds = user.states.T
    goes = np.zeros(len(times), bool)
    for line, direction in zip(lines, directions, strict=True):
        places = (x + 1j * y - complex(*line.point)) / direction
        along = (np.exp(1j * headings) / direction).real
        ahead, aside = _PAST_LINE, _OWN_LANE
        if user.kind == "pedestrian":
            along, ahead, aside = np.abs(along), _JUNCTION_SIZE, _JUNCTION_SIZE
        is_near = (places.real > 0) & (places.real < ahead) & (np.abs(places.imag) < aside)
        goes |= is_near & (along > _ALONG) & (speeds > _MOVING)
    found: Floats = times[goes]
    return found
