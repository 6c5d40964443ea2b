"""Which scenario a file stands for."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError, MissingFile
from lanewise.fileio.documents import read_document
from lanewise.fileio.reading import naming
from lanewise.fileio.unpacking import plain_suffix
from lanewise.fileio.xml import peek_root, xml_text
from lanewise.policies.agent_file import is_pretrained
from lanewise.recordings import argoverse
from lanewise.recordings.track_pairs import track_pair
from lanewise.recordings.tracks import TRACK_SUFFIXES
from lanewise.scenarios.builtin import FIXED_ROADS
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.scenarios.openscenario.document import SUFFIX
from lanewise.scenarios.openscenario.scene import OpenScenario
from lanewise.scenarios.scenario import FORMAT

SET = "set"  # the name of a scenario that is a set of scenes
OPENSCENARIO, OPENSCENARIO_SUFFIX = OpenScenario.name, SUFFIX
DOCUMENT_SUFFIXES = (".toml", ".json")

# A CommonRoad file without these is a map alone.
_TRAFFIC = re.compile(r"<(\w+:)?(planningProblem\s|dynamicObstacle\s|role>\s*dynamic)")


def fields_of_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise MissingFile(f"{path}: there is no such file{'' if path.suffix else ' or folder'}")
    suffix = plain_suffix(path)
    if suffix in DOCUMENT_SUFFIXES:
        with naming(path):
            return with_paths_from(path.parent, read_document(path, "a scenario file", FORMAT))
    if suffix == OPENSCENARIO_SUFFIX:
        return {"name": OPENSCENARIO, "file": path}
    if suffix == ".sumocfg":
        raise InputError(f"{path} runs in SUMO: benchmark with --host sumo, or give its .net.xml")
    if pair := track_pair(path):
        return {"name": "recording", "file": pair[0], "pedestrians": pair[1]}
    if suffix in (*TRACK_SUFFIXES, argoverse.SUFFIX):
        return {"name": "recording", "file": path}
    with naming(path):
        if (root := peek_root(path)) == "OpenSCENARIO":
            return {"name": OPENSCENARIO, "file": path}
        if root == "commonRoad" and _TRAFFIC.search(xml_text(path)):
            return {"name": "recording", "file": path}
    return {"name": "map", "map": path}


def with_paths_from(folder: Path, fields: dict[str, Any]) -> dict[str, Any]:
    """A scenario's fields as a file in `folder` gives them, completed for `make_scenario`."""
    fields = with_paths(fields, lambda path: str((folder / path).absolute()))
    for key in ("file", "map"):
        if isinstance(fields.get(key), str) and fields[key] not in FIXED_ROADS:
            fields[key] = Path(fields[key])
    if isinstance(scenes := fields.get("scenes"), list):
        fields["scenes"] = [_named(each) if isinstance(each, dict) else each for each in scenes]
    return _named(fields)


def with_paths(fields: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """A scenario's plain fields, with `change` applied to each path among them.

    What is malformed is left as it is, for the scenario's validation to explain.
    """

    def scene(value: Any) -> Any:
        if isinstance(value, list):
            return [scene(each) for each in value]
        if isinstance(value, dict):
            return with_paths(value, change)
        return value if isinstance(value, str) and value in SCENARIOS else file(value)

    def file(value: Any) -> Any:
        return change(value) if isinstance(value, str) and value not in FIXED_ROADS else value

    def agent(value: Any) -> Any:
        if isinstance(value, list):
            return [agent(each) for each in value]
        if isinstance(value, dict) and isinstance(value.get("agent"), str):
            return value | {"agent": agent(value["agent"])}
        is_path = isinstance(value, str) and value and not is_pretrained(value)
        return change(value) if is_path else value

    by_key = dict.fromkeys(("file", "map", "pedestrians", "lights"), file)
    by_key |= {"scenes": scene, "learned_traffic": agent}
    return {key: by_key[key](value) if key in by_key else value for key, value in fields.items()}


def paths_in(fields: Mapping[str, Any]) -> list[Path]:
    """The files and folders that a scenario's plain fields name."""
    paths = []

    def note(path: str) -> str:
        paths.append(Path(path))
        return path

    with_paths(fields, note)
    return paths


def _named(fields: dict[str, Any]) -> dict[str, Any]:
    """A file may leave out `name`, where another key tells it."""
    if plain_suffix(str(fields.get("file", ""))) == OPENSCENARIO_SUFFIX:
        return {"name": OPENSCENARIO} | fields
    for key, name in (("name", None), ("scenes", SET), ("file", "recording"), ("map", "map")):
        if key in fields:
            return {"name": name} | fields
    raise InputError(
        "give the name of a built-in scenario, a map, or a recording's file, or a set's scenes"
    )
