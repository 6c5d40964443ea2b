"""Which of a folder's files are scenes."""

import os
import re
import tomllib
import warnings
from pathlib import Path

from lanewise.common.checks import InputError
from lanewise.fileio.documents import LARGEST_DOCUMENT, read_document
from lanewise.fileio.reading import naming
from lanewise.fileio.unpacking import plain_suffix, read_start, utf8_text
from lanewise.maps.loading import ROOT_TAGS, root_tag
from lanewise.recordings import argoverse
from lanewise.recordings.tracks import TRACK_SUFFIXES, is_track_file
from lanewise.scenarios.files import DOCUMENT_SUFFIXES, OPENSCENARIO_SUFFIX
from lanewise.scenarios.openscenario.document import read_root
from lanewise.scenarios.scenario import FORMAT

_SCENARIO_KEYS = {"name", "file", "map"}  # a scenario file has one of them
_JSON_FORMAT = re.compile(rb'"format"\s*:\s*\d')


def scene_files(folder: Path, has_map: bool) -> list[Path]:
    """The scenes' files in the order of their names, without hidden files and subfolders.

    They are the track files if a map is given, and otherwise the maps, CommonRoad files,
    OpenSCENARIO files, Argoverse scenes and scenario files. A file that is too damaged to tell
    counts, so that reading it names the fault.
    """
    with naming(folder), os.scandir(folder) as entries:
        listed = sorted((each.name, each.is_dir()) for each in entries if each.name[0] != ".")
    # Argoverse 2 has a folder for each scene, under the scene's id.
    inner = {
        name: folder / name / f"scenario_{name}{argoverse.SUFFIX}"
        for name, is_dir in listed
        if is_dir
    }
    files = [
        inner.get(name, folder / name)
        for name, is_dir in listed
        if not is_dir or inner[name].is_file()
    ]
    tracks = [path for path in files if _is_track_file(path, has_map)]
    if has_map:
        if not tracks:
            raise InputError(f"{folder}: map= is for track files, and this folder holds none")
        return tracks
    scenes = [path for path in files if _is_scene_by_itself(path)]
    if not scenes:
        remedy = "Its track files need map=FILE" if tracks else "Subfolders are not searched"
        raise InputError(f"{folder}: it holds no map, CommonRoad file or scenario file. {remedy}")
    if tracks:
        warnings.warn(
            f"{folder}: its track files, such as {tracks[0].name}, are no scenes without map=FILE",
            stacklevel=2,
        )
    return scenes


def _is_track_file(path: Path, has_map: bool) -> bool:
    if plain_suffix(path) not in TRACK_SUFFIXES:
        return False
    try:
        return is_track_file(path)
    except (InputError, OSError):
        return has_map


def _is_scene_by_itself(path: Path) -> bool:
    suffix = plain_suffix(path)
    try:
        if suffix == ".xml":
            return root_tag(path) in ROOT_TAGS
        if suffix in DOCUMENT_SUFFIXES:
            return _is_scenario_file(path)
        if suffix == OPENSCENARIO_SUFFIX:
            return read_root(path).find("Catalog") is None
    except (ValueError, OSError, RecursionError):
        return True
    is_argoverse = suffix == argoverse.SUFFIX and path.name.startswith("scenario_")
    return is_argoverse or suffix in (".xodr", ".osm")


def _is_scenario_file(path: Path) -> bool:
    """That of a set is none, since it may have been saved into the very folder that it names."""
    if path.stat().st_size > LARGEST_DOCUMENT or not path.is_file():
        return False
    if len(data := read_start(path, LARGEST_DOCUMENT + 1)) > LARGEST_DOCUMENT:
        return False
    if plain_suffix(path) == ".toml":
        fields = tomllib.loads(utf8_text(data))
    elif _JSON_FORMAT.search(data):
        fields = read_document(path, "a scenario file", FORMAT)
    else:
        return False
    return bool(fields.keys() & _SCENARIO_KEYS) and "scenes" not in fields
