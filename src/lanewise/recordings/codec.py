"""Recordings as entries of the disk cache."""

from typing import Any

import numpy as np
import shapely

from lanewise.fileio.cache import Entry
from lanewise.fileio.cached_reading import Codec
from lanewise.maps.map import Map
from lanewise.maps.sharing import restore_map, store_map
from lanewise.recordings.recording import PlanningProblem, RecordedVehicle, Recording, Target


def codec_on(map: Map) -> Codec[Recording]:
    """For a file that holds no map, and is replayed on this one."""
    return Codec(lambda recording: _encode(recording, None), lambda entry: _decode(entry, map))


def _encode_with_map(recording: Recording) -> Entry:
    return _encode(recording, store_map(recording.map))


def _decode_with_map(entry: Entry) -> Recording | None:
    map = restore_map(entry.fields[0])
    return _decode(entry, map) if map else None


def _encode(recording: Recording, map_digest: str | None) -> Entry:
    _, dt, vehicles, problems, title, names = recording
    fields = [
        map_digest,
        dt,
        [each._asdict() | {"states": len(each.states)} for each in vehicles],
        [[id, start.tolist(), _encode_targets(targets)] for id, start, targets in problems],
        title,
        dict(names),
    ]
    return Entry(fields, np.concatenate([[], *(each.states.ravel() for each in vehicles)]))


def _decode(entry: Entry, map: Map) -> Recording:
    _, dt, vehicles, problems, title, names = entry.fields
    ends = np.cumsum([each["states"] for each in vehicles], dtype=int)
    states = np.split(entry.numbers.reshape(-1, 5), ends)[:-1]
    return Recording(
        map,
        dt,
        tuple(
            RecordedVehicle(**fields | {"states": own})
            for fields, own in zip(vehicles, states, strict=True)
        ),
        tuple(
            PlanningProblem(id, np.array(start), tuple(_decode_target(each) for each in targets))
            for id, start, targets in problems
        ),
        title,
        names,
    )


def _encode_targets(targets: tuple[Target, ...]) -> list[dict[str, Any]]:
    return [each._asdict() | {"area": shapely.to_wkb(each.area, hex=True)} for each in targets]


def _decode_target(fields: dict[str, Any]) -> Target:
    area = shapely.from_wkb(fields.pop("area"))
    tuples: dict[str, Any] = {key: tuple(each) for key, each in fields.items() if each is not None}
    return Target(area=area, **tuples)


RECORDING_CODEC = Codec[Recording](_encode_with_map, _decode_with_map)
