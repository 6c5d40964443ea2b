"""The scenarios on generated roads."""

from lanewise.common.config import by_name
from lanewise.scenarios.builtin.exit import Exit
from lanewise.scenarios.builtin.highway import Highway
from lanewise.scenarios.builtin.intersection import Intersection
from lanewise.scenarios.builtin.merging import Merging
from lanewise.scenarios.builtin.onramp import Onramp
from lanewise.scenarios.builtin.roundabout import Roundabout
from lanewise.scenarios.builtin.single_lane import SingleLane

FIXED_ROADS = by_name(Merging, Highway, Onramp, Intersection, SingleLane, Roundabout, Exit)
