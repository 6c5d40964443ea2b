"""The states of traffic lights, on their way into the core and out of it."""

from collections.abc import Mapping
from typing import Any, Literal

from lanewise.common.checks import InputError, check_known
from lanewise.common.native import core
from lanewise.maps.map import Map
from lanewise.maps.signals import LIGHT_STATES, Crosswalk, StopLine

LightColor = Literal["red", "yellow", "green", "off"]
# By a light's id, or by a stop line or a crosswalk that it governs: one of `LIGHT_STATES`.
LightStates = Mapping[Any, str]


def light_color(world: core.World, map: Map, of: StopLine | Crosswalk | str) -> LightColor:
    index = map.light_index(of)
    state = "off" if index < 0 else LIGHT_STATES[world.light(index)]
    return "green" if state == "green-yield" else state


def numbered_states(map: Map, states: LightStates) -> list[tuple[int, int]]:
    """Pairs of a light's index and its state's."""
    if not isinstance(states, Mapping):
        raise InputError(f"lights must be a dict of states, not {states!r:.80}")
    pairs = []
    for light, state in states.items():
        check_known("state of a light", state, LIGHT_STATES)
        if (index := map.light_index(light)) < 0:
            raise InputError(f"lights: {light} has no light")
        pairs.append((index, LIGHT_STATES.index(state)))
    return pairs
