"""From a name, a file, a folder, a list or plain data to a scenario."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from lanewise.common.checks import check_known
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import naming
from lanewise.scenarios import families
from lanewise.scenarios.ranges import ranges_in
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene_factory import SCENE_TYPES, fields_of, make_scene, merged_fields
from lanewise.scenarios.scene_set import SceneSet

ScenarioChoice = PathLike | Mapping[str, Any] | Scenario


def make_scenario(name: ScenarioChoice | Sequence[ScenarioChoice], /, **fields: Any) -> Scenario:
    """Make a scenario: a family of episodes, one for each seed.

    Args:
        name: one of the following.

            - The name of a built-in scenario, such as "merging".
            - A file: a map, a CommonRoad scenario, a track file (with `map=`), an OpenSCENARIO
              file or a scenario file. If its parameters take several values, it is a set of cases.
            - A mapping of fields, such as a scenario's `to_dict()`, or a scenario itself.
            - A folder of such files, or a list of any of these. That makes a set of n scenes, in
              which the episode of a seed takes place in scene number `seed % n`. A folder's
              files count in the order of their names.
        fields: values that override the scenario's own, such as `time_limit=20`. In a set they
            apply to every scene. A range in place of a number, such as `lane_width=(3, 4)`,
            makes a set of 16 scenes, or of as many as the field `cases` says.

    Raises:
        ValueError: a file cannot be read, or a field is unknown or has an impossible value. The
            message names the file and the field.
    """
    return make_with(name, fields)


def make_with(
    choice: ScenarioChoice | Sequence[ScenarioChoice],
    fields: Mapping[str, Any],
    beside: tuple[str, ...] = (),
) -> Scenario:
    """`beside` names the caller's own keywords, which a misspelt field may have been meant for."""
    if isinstance(choice, Scenario) and not fields:
        return choice
    given, file = fields_of(choice)
    if given.get("name") != SceneSet.name:
        merged = merged_fields(given, fields)
        if not (families.is_family(merged) or ranges_in(merged)):
            return make_scene(given, file, fields, beside)
        given, file = {"name": SceneSet.name, "scenes": [file or given]}, None
    del given["name"]
    known = {key: None for each in SCENE_TYPES.values() for key in each.option_fields()}
    with naming(file) if file else contextlib.nullcontext():
        for key in fields:
            check_known("option", key, [*known, *families.FIELDS, *beside])
        return SceneSet(**merged_fields(given, fields))
