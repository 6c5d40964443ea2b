"""One case of an OpenSCENARIO file."""

import functools
import math
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lanewise.behaviors.rule_based import Speed
from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.fileio.reading import naming
from lanewise.maps.loading import load_map
from lanewise.maps.sharing import with_speed_limit
from lanewise.scenarios.expressions import as_text
from lanewise.scenarios.openscenario.document import Document, path_from
from lanewise.scenarios.openscenario.entities import Entities
from lanewise.scenarios.openscenario.roads import Roads
from lanewise.scenarios.openscenario.stories import Stories
from lanewise.scenarios.options import Drivers, MapFile, TimeLimit
from lanewise.scenarios.scene import Layout, Scene
from lanewise.scenarios.survival import SurvivalGoal
from lanewise.world.vehicle import CAR

_SLOWEST_LIMIT = 1.0  # m/s


class OpenScenario(Scene):
    """The ego passes if it lasts until the storyboard stops, or else until the time limit."""

    name = "openscenario"

    file: MapFile
    parameters: dict[str, bool | float | str] = Field(default_factory=dict)
    ego: str | None = None  # an entity; by default the first whose name holds "ego", or the first
    road: Annotated[MapFile | None, Field(alias="map")] = None  # in place of the file's own
    signals: bool = True  # whether the map's lights, signs and markings count
    speed_limit: Speed | None = None  # on all lanes; by default the highest of the ego's own
    time_limit: TimeLimit = 600.0
    dt: float = Field(0.1, ge=0.001, le=10)
    substeps: int = Field(4, ge=1, le=100)

    def __hash__(self) -> int:
        return hash(self.file)

    def files(self) -> list[Path]:
        return [*super().files(), self._road_file(), *self._document.catalog_files()]

    @functools.cached_property
    def _document(self) -> Document:
        with naming(self.file):
            return Document(self.file, {k: as_text(v) for k, v in self.parameters.items()})

    def _road_file(self) -> Path:
        if self.road:
            return self.road
        logic = self._document.root.find("RoadNetwork/LogicFile")
        if logic is None:
            raise InputError("<RoadNetwork> names no road in <LogicFile>: give map=FILE")
        return path_from(self.file, logic.text("filepath")).resolve()

    def _lay_out(self) -> Layout:
        root = self._document.root
        with naming(self.file):
            if root.find("Storyboard") is None:
                raise InputError("it has no <Storyboard>. Is it a catalog?")
            if lights := root.find("RoadNetwork/TrafficSignals/TrafficSignalController"):
                raise lights.unplayable()
            entities, path = Entities(root, self.ego), self._road_file()
            map = load_map(path, signals=self.signals)
            stories = Stories(root, Roads(path, map), entities)
            # A test prescribes the ego's speed, and a behavior learns of that by the limit.
            if (limit := self.speed_limit or stories.actions.ego_speed) >= _SLOWEST_LIMIT:
                map = with_speed_limit(map, limit)
                stories = Stories(root, Roads(path, map), entities)
        way = stories.actions.ego_destination
        goal = SurvivalGoal(map, self.time_limit, {way: (0, math.inf)} if way else {})
        # The script puts them in their places.
        start = [0, *map.lanes[0].center[0], 0, 0]
        ego, *others = (
            core.Placed(map.native, id, each.body, start, core.Command.scripted(), each.kind)
            for id, each in enumerate(entities.all)
        )
        traffic = core.Traffic(
            [core.Trip(goal.native, self.time_limit, ego)],
            spacing=(2 * CAR.length, 2 * CAR.length),
            speed=(0, 0),
            drivers=Drivers().native,
            placed=others,
            script=stories.script,
        )
        return Layout(map, [goal], traffic, entities.actors)
