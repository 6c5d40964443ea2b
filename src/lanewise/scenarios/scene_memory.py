"""The scenes of a set that are loaded, within a limit on the memory that they take."""

import collections
import threading

import numpy as np

from lanewise.maps.map import Map
from lanewise.scenarios.recorded import RecordedScenario
from lanewise.scenarios.scene import Scene

MOST_BYTES = 2 * 10**9  # for one set
_PERMANENT_SHARE = 0.9


class LoadedScenes:
    """The scenes that came first stay for good, and later ones share the last tenth of the room.

    A set's scenes are visited in turn. Dropping the one that was used longest ago would therefore
    always drop the one that is needed next.
    """

    def __init__(self) -> None:
        self.by_number: dict[int, Scene] = {}
        self._bytes = 0
        self._map_users: collections.Counter[Map] = collections.Counter()
        self._passing: collections.deque[int] = collections.deque()  # numbers, the oldest first
        self._lock = threading.Lock()

    def add(self, number: int, scene: Scene) -> None:
        with self._lock:
            if number in self.by_number:
                return
            self.by_number[number] = scene
            if not scene.is_one_scene:
                return  # it limits its own networks
            self._bytes += scene_bytes(scene)
            if not self._map_users[scene.map]:
                self._bytes += map_bytes(scene.map)
            self._map_users[scene.map] += 1
            if self._passing or self._bytes > _PERMANENT_SHARE * MOST_BYTES:
                self._passing.append(number)
            while self._bytes > MOST_BYTES and len(self._passing) > 1:
                self._drop(self._passing.popleft())

    def _drop(self, number: int) -> None:
        scene = self.by_number.pop(number)
        self._bytes -= scene_bytes(scene)
        self._map_users[scene.map] -= 1
        if not self._map_users[scene.map]:
            del self._map_users[scene.map]
            self._bytes -= map_bytes(scene.map)


def map_bytes(map: Map) -> int:
    """An estimate of what a map takes, in Python and in the core."""
    metres = sum(lane.length for lane in map.lanes)
    points = sum(len(lane.center) for lane in map.lanes)
    width, height = np.ptp(np.reshape(map.drivable_area.bounds, (2, 2)), axis=0)
    grids = min(width * height / 2, 8e6)  # two of 4 bytes a cell, for cells of at least 4 x 4 m
    return int(2500 * len(map.lanes) + 100 * metres + 100 * points + grids)


def scene_bytes(scene: Scene) -> int:
    """An estimate of what a scene takes beside its map."""
    lanes, goals = scene.map.lanes, len(scene.layout.goals)
    if isinstance(scene, RecordedScenario):
        vehicles = scene.recording.vehicles
        routes = min(len(vehicles), len(lanes))
        traffic = sum(700 + 90 * len(each.states) for each in vehicles)
    else:
        routes = min(len(lanes), 64)
        traffic = int(16 * sum(lane.length for lane in lanes))  # the places where cars may start
    return 10_000 + traffic + 3000 * goals + 30 * len(lanes) * (goals + routes)
