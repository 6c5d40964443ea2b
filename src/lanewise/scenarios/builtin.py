"""The scenarios by name."""

from collections.abc import Mapping
from typing import Any

from lanewise._config import by_name, make_named
from lanewise.scenarios.highway import Highway
from lanewise.scenarios.merging import Merging
from lanewise.scenarios.scenario import Scenario

SCENARIOS = by_name(Merging, Highway)
ScenarioChoice = str | Mapping[str, Any] | Scenario


def make_scenario(name: ScenarioChoice, **fields: Any) -> Scenario:
    """A scenario, by name or from its `to_dict()`. Keywords override its fields."""
    return make_named("scenario", SCENARIOS, name, fields)
