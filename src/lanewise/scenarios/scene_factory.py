"""From a name, a file or plain data to the fields of a scenario, and from those to one scene."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError, check_known
from lanewise.common.config import by_name
from lanewise.fileio.reading import naming
from lanewise.scenarios.builtin import SCENARIOS
from lanewise.scenarios.files import SET, fields_of_file
from lanewise.scenarios.mapped import MapScenario
from lanewise.scenarios.recorded import RecordedScenario
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene import Scene

SCENE_TYPES: Mapping[str, type[Scene]] = {**SCENARIOS, **by_name(MapScenario, RecordedScenario)}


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
        known = [*SCENE_TYPES[name].option_fields(), *beside]
        for key in changes:
            check_known("option", key, known)
        scene = SCENE_TYPES[name](**merged_fields(given, changes))
        if file:
            scene.set_scene_label(file.name)
        scene.world()  # now, so that whatever is wrong with it shows here
    except ValueError as error:
        source = f"{file}: " if file else f"scenario {name!r}: "
        # A reader has named the file already, by its whole path.
        cause = str(error).removeprefix(f"{file.resolve()}: " if file else "")
        raise InputError(source + cause) from None
    return scene


def merged_fields(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A change to one of the drivers' ranges keeps the others."""
    merged = {**given, **changes}
    if all(isinstance(each.get("drivers"), Mapping) for each in (given, changes)):
        merged["drivers"] = {**given["drivers"], **changes["drivers"]}
    return merged
