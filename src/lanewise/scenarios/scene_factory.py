"""From a name, a file or plain data to the fields of a scenario, and from those to one scene."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError, check_known
from lanewise.common.config import by_name
from lanewise.fileio.reading import naming
from lanewise.scenarios import families
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.scenarios.cases import axes_of, with_parameters
from lanewise.scenarios.files import SET, fields_of_file
from lanewise.scenarios.mapped import MapScenario
from lanewise.scenarios.openscenario.scene import OpenScenario
from lanewise.scenarios.recorded import RecordedScenario
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene import Scene

SCENE_TYPES: Mapping[str, type[Scene]] = {
    **SCENARIOS,
    **by_name(MapScenario, RecordedScenario, OpenScenario),
}


def fields_of(choice: object) -> tuple[dict[str, Any], Path | None]:
    """The fields, `name` among them, and the file that they come from, if any."""
    if isinstance(choice, Scenario):
        return choice.to_dict(), None
    if isinstance(choice, Mapping):
        return dict(choice), None
    if isinstance(choice, list | tuple):
        return {"name": SET, "scenes": choice}, None
    if not isinstance(choice, str | os.PathLike):
        raise InputError(
            f"a scenario is a name, a file or a mapping, or a folder or list of them, "
            f"not {choice!r:.80}"
        )
    if choice in SCENARIOS:
        return {"name": choice}, None
    if os.path.isdir(choice):  # noqa: PTH112 (to Path, an empty text is the current folder)
        return {"name": SET, "scenes": [choice]}, None
    path = Path(choice)
    if not (path.is_file() or path.suffix or len(path.parts) > 1 or str(choice).endswith("/")):
        check_known("scenario", str(choice), SCENARIOS)
    return fields_of_file(path), path


def make_scene(
    given: Mapping[str, Any],
    file: Path | None,
    changes: Mapping[str, Any],
    beside: tuple[str, ...] = (),
) -> Scene:
    """The scene of what `fields_of` gave, with `changes` to its fields.

    `beside` names the caller's own keywords, which a misspelt field may have been meant for.
    """
    given = dict(given)
    name = given.pop("name", None)
    with naming(file) if file else contextlib.nullcontext():
        check_known("scenario", name, SCENE_TYPES)
    try:
        known = [*SCENE_TYPES[name].option_fields(), *families.FIELDS, *beside]
        for key in changes:
            check_known("option", key, known)
        scene = SCENE_TYPES[name](**_for_one_case(name, merged_fields(given, changes)))
        if file:
            scene.set_scene_label(file.name)
        scene.world()  # now, so that whatever is wrong with it shows here
    except ValueError as error:
        source = f"{file}: " if file else f"scenario {name!r}: "
        # A reader has named the file already, by its whole path.
        cause = str(error).removeprefix(f"{file.resolve()}: " if file else "")
        raise InputError(source + cause) from None
    return scene


def _for_one_case(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    """An OpenSCENARIO file fills its parameters in by itself."""
    fields.pop("cases", None)
    if "parameters" not in fields or name == OpenScenario.name:
        return fields
    case = {
        key: value for axis in axes_of(fields.pop("parameters")) for key, value in axis[0].items()
    }
    return with_parameters(fields, case)


def merged_fields(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A change replaces a field, unless it names only a part of it.

    Such parts are one of the drivers' ranges, one parameter, the ego's speed or size, and whatever
    is reached through a list's index, as in {"placed": {"0": {"speed": 5}}}.
    """
    merged = {**given, **changes}
    for key in given.keys() & changes.keys():
        if not isinstance(change := changes[key], Mapping):
            continue
        is_part = key in ("drivers", "parameters") or (
            key == "ego" and not {"lane", "x"} & {*change}
        )
        if is_part and isinstance(given[key], Mapping):
            merged[key] = {**given[key], **change}
        elif _has_index(change):
            merged[key] = _with_parts(given[key], change, key)
    return merged


def _has_index(change: object) -> bool:
    items = change.items() if isinstance(change, Mapping) else ()
    return any(str(key).isdecimal() or _has_index(each) for key, each in items)


def _with_parts(given: Any, change: Any, place: str) -> Any:
    if not isinstance(change, Mapping) or not isinstance(given, Mapping | list | tuple):
        return change
    parts = dict(given) if isinstance(given, Mapping) else {str(k): v for k, v in enumerate(given)}
    for key, each in change.items():
        if not isinstance(given, Mapping) and str(key) not in parts:
            raise InputError(f"{place} has {len(given)} entries, counted from 0, and so no {key}")
        parts[str(key)] = _with_parts(parts.get(str(key)), each, f"{place}.{key}")
    return parts if isinstance(given, Mapping) else list(parts.values())
