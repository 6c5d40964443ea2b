"""From a name, a file or plain data to a scenario."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError, check_known
from lanewise.common.config import by_name
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import naming
from lanewise.scenarios.builtin import SCENARIOS
from lanewise.scenarios.files import fields_of_file
from lanewise.scenarios.mapped import MapScenario
from lanewise.scenarios.recorded import RecordedScenario
from lanewise.scenarios.scenario import Scenario

KINDS: Mapping[str, type[Scenario]] = {**SCENARIOS, **by_name(MapScenario, RecordedScenario)}
ScenarioChoice = PathLike | Mapping[str, Any] | Scenario


def make_scenario(name: ScenarioChoice, /, **fields: Any) -> Scenario:
    """A scenario: by name, from a file, or from its `to_dict()`. Keywords override its fields.

    The file may be a map, a CommonRoad scenario, a track file (with `map=`) or a scenario file.
    """
    return make_with(name, fields)


def make_with(
    choice: ScenarioChoice, fields: Mapping[str, Any], beside: tuple[str, ...] = ()
) -> Scenario:
    """`beside` names the caller's own keywords, which a misspelt field may have been meant for."""
    if isinstance(choice, Scenario) and not fields:
        return choice
    given, file = _fields_of(choice)
    name = given.pop("name", None)
    with naming(file) if file else contextlib.nullcontext():
        check_known("scenario", name, KINDS)
    try:
        for key in fields:
            check_known("option", key, [*KINDS[name].option_fields(), *beside])
        scenario = KINDS[name](**_merged(given, fields))
        scenario.world()  # now, so that whatever is wrong with it shows here
    except ValueError as error:
        source = f"{file}: " if file else f"scenario {name!r}: "
        # A reader has named the file already, by its whole path.
        cause = str(error).removeprefix(f"{file.resolve()}: " if file else "")
        raise InputError(source + cause) from None
    return scenario


def _fields_of(choice: ScenarioChoice) -> tuple[dict[str, Any], Path | None]:
    """The fields, `name` among them, and the file that they come from, if any."""
    if isinstance(choice, Scenario):
        return choice.to_dict(), None
    if isinstance(choice, Mapping):
        return dict(choice), None
    if not isinstance(choice, str | os.PathLike):
        raise InputError(f"a scenario is a name, a file or a mapping, not {choice!r:.80}")
    if choice in SCENARIOS:
        return {"name": choice}, None
    path = Path(choice)
    if not (path.is_file() or path.suffix or len(path.parts) > 1):
        check_known("scenario", str(choice), SCENARIOS)
    return fields_of_file(path), path


def _merged(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A change to one of the drivers' ranges keeps the others."""
    merged = {**given, **changes}
    if all(isinstance(each.get("drivers"), Mapping) for each in (given, changes)):
        merged["drivers"] = {**given["drivers"], **changes["drivers"]}
    return merged
