"""Data sets keep a recording's vehicles and pedestrians in two files, whose names tell the pair."""

from pathlib import Path

from lanewise.fileio.unpacking import plain_suffix
from lanewise.recordings.tracks import TRACK_SUFFIXES

# Those of INTERACTION and of SinD.
_NAME_STARTS = [("vehicle_tracks", "pedestrian_tracks"), ("Veh_smoothed", "Ped_smoothed")]


def track_pair(path: Path) -> tuple[Path, Path] | None:
    """The vehicles' and the pedestrians' file, if `path` is one and the other lies beside it."""
    if plain_suffix(path) not in TRACK_SUFFIXES:
        return None
    for vehicles, pedestrians in _NAME_STARTS:
        if path.name.startswith(vehicles) and (other := _beside(path, vehicles, pedestrians)):
            return path, other
        if path.name.startswith(pedestrians) and (other := _beside(path, pedestrians, vehicles)):
            return other, path
    return None


def _beside(path: Path, own_start: str, other_start: str) -> Path | None:
    """Either file may be packed without the other."""
    name = other_start + path.name.removeprefix(own_start)
    names = name, name.removesuffix(".gz"), f"{name}.gz"
    return next((each for each in map(path.with_name, names) if each.is_file()), None)
