"""Which scenario a file stands for."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from lanewise._checks import InputError
from lanewise._reading import naming
from lanewise.maps.loading import root_tag
from lanewise.scenarios.builtin import SCENARIOS
from lanewise.scenarios.recorded import TRACK_SUFFIXES
from lanewise.scenarios.scenario import FORMAT

LARGEST_FILE = 16 * 2**20  # bytes, of a scenario file
# A CommonRoad file without these is a map alone.
_TRAFFIC = re.compile(rb"<(planningProblem|dynamicObstacle|obstacle)\s")


def fields_of_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise FileNotFoundError(f"{path}: there is no such file")
    suffix = path.suffix.lower()
    if suffix in (".toml", ".json"):
        with naming(path):
            return _read_scenario_file(path)
    if suffix in TRACK_SUFFIXES or (
        root_tag(path) == "commonRoad" and _TRAFFIC.search(path.read_bytes())
    ):
        return {"name": "recording", "file": path}
    return {"name": "map", "map": path}


def _read_scenario_file(path: Path) -> dict[str, Any]:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"a scenario file may have at most {LARGEST_FILE // 2**20} MB")
    is_toml = path.suffix.lower() == ".toml"
    try:
        text = path.read_text(encoding="utf-8-sig")
        fields = tomllib.loads(text) if is_toml else json.loads(text, object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid {'TOML' if is_toml else 'JSON'} in UTF-8: {error}") from None
    if not isinstance(fields, dict) or "format" not in fields:
        raise InputError(f"format is missing: a scenario file says format = {FORMAT} at its top")
    if not isinstance(format := fields.pop("format"), int):
        raise InputError(f"format must be a whole number without quotes, not {format!r:.40}")
    if format != FORMAT:
        raise InputError(f"format {format!r:.40}, but this lanewise reads format {FORMAT}")
    for key in ("file", "map"):
        if isinstance(fields.get(key), str) and fields[key] not in SCENARIOS:
            fields[key] = path.parent / fields[key]
    if "name" not in fields and not fields.keys() & {"file", "map"}:
        raise InputError("give the name of a built-in scenario, a map, or a recording's file")
    return {"name": "recording" if "file" in fields else "map"} | fields


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON's own rule would silently drop all but the last of a repeated key."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {key!r} is repeated")
        fields[key] = value
    return fields
