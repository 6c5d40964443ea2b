"""All built-in scenarios, by name."""

from lanewise.common.config import by_name
from lanewise.scenarios.builtin import FIXED_ROADS
from lanewise.scenarios.builtin.hazards import Hazards
from lanewise.scenarios.builtin.motorway import Motorway
from lanewise.scenarios.builtin.town import Town

SCENARIOS = {**FIXED_ROADS, **by_name(Motorway, Town, Hazards)}
