"""The present states of SUMO's traffic lights, however they are controlled."""

import collections
from typing import Any

from lanewise.maps.map import Map
from lanewise.maps.signals import LightState
from lanewise.maps.sumo_programs import LETTERS, link_of


class LightReader:
    """For the lights of one map. Those that SUMO lacks, as on a map of another format, are off."""

    def __init__(self, sumo: Any, map: Map) -> None:
        self._ask = sumo.trafficlight.getRedYellowGreenState
        self._states: dict[str, LightState] = {light.id: "off" for light in map.lights}
        self._links: dict[str, dict[str, int]] = collections.defaultdict(dict)  # by controller
        self._letters: dict[str, str] = {}  # likewise, as last read
        controllers = {*sumo.trafficlight.getIDList()}
        for id in self._states:
            if (link := link_of(id)) and link[0] in controllers:
                self._links[link[0]][id] = link[1]

    def read(self) -> dict[str, LightState]:
        """By id. A subscription would miss a state that was set from outside since the step."""
        for controller, links in self._links.items():
            if (letters := self._ask(controller)) != self._letters.get(controller):
                self._letters[controller] = letters
                for id, index in links.items():
                    self._states[id] = LETTERS.get(letters[index : index + 1], "off")
        return dict(self._states)
