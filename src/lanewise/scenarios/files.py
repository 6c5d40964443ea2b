"""Which scenario a file stands for."""

import re
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError, MissingFile
from lanewise.fileio.documents import read_document
from lanewise.fileio.reading import naming
from lanewise.maps.loading import root_tag
from lanewise.scenarios.builtin import SCENARIOS
from lanewise.scenarios.learned_traffic import with_agents_from
from lanewise.scenarios.recorded import TRACK_SUFFIXES
from lanewise.scenarios.scenario import FORMAT

# A CommonRoad file without these is a map alone.
_TRAFFIC = re.compile(rb"<(planningProblem|dynamicObstacle|obstacle)\s")


def fields_of_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise MissingFile(f"{path}: there is no such file")
    suffix = path.suffix.lower()
    if suffix in (".toml", ".json"):
        with naming(path):
            return with_paths_from(path.parent, read_document(path, "a scenario file", FORMAT))
    if suffix == ".sumocfg":
        raise InputError(f"{path} runs in SUMO: benchmark with --host sumo, or give its .net.xml")
    if suffix in TRACK_SUFFIXES or (
        root_tag(path) == "commonRoad" and _TRAFFIC.search(path.read_bytes())
    ):
        return {"name": "recording", "file": path}
    return {"name": "map", "map": path}


def with_paths_from(folder: Path, fields: dict[str, Any]) -> dict[str, Any]:
    """A scenario's fields as a file in `folder` gives them, completed for `make_scenario`."""
    for key in ("file", "map"):
        if isinstance(fields.get(key), str) and fields[key] not in SCENARIOS:
            fields[key] = folder / fields[key]
    if "learned_traffic" in fields:
        fields["learned_traffic"] = with_agents_from(folder, fields["learned_traffic"])
    if "name" not in fields and not fields.keys() & {"file", "map"}:
        raise InputError("give the name of a built-in scenario, a map, or a recording's file")
    return {"name": "recording" if "file" in fields else "map"} | fields
