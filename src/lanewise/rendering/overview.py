"""A whole map, and the start of an episode on it."""

import dataclasses
import itertools
from typing import Self

import numpy as np
import shapely
from PIL import Image
from shapely import MultiLineString

from lanewise.common.checks import Floats
from lanewise.maps.map import Map
from lanewise.rendering import colors
from lanewise.rendering.canvas import Canvas, View
from lanewise.rendering.labels import Labels
from lanewise.rendering.lane_ids import lane_extents, name_lanes
from lanewise.rendering.roadway import roadway_of
from lanewise.rendering.route import route_of
from lanewise.rendering.signs import sign_radius
from lanewise.rendering.snapshot import Snapshot
from lanewise.rendering.stage import draw_road
from lanewise.rendering.tiles import LEFT, Tiles
from lanewise.scenarios.recorded import RecordedScenario
from lanewise.scenarios.scenario import Scenario

_PATCH = 1024  # pixels; a large picture is drawn piece by piece, to save memory
_ARROW = np.array([(-0.5, 0.65), (0.5, 0), (-0.5, -0.65)])  # m ahead and to the left
_ARROW_SPACING = 130  # pixels
_FIRST_ARROW = 9.0  # m from the start of a road


@dataclasses.dataclass(frozen=True)
class Overview:
    map: Map
    snapshot: Snapshot | None = None
    route: MultiLineString = dataclasses.field(default_factory=MultiLineString)
    recorded_paths: MultiLineString = dataclasses.field(default_factory=MultiLineString)

    @classmethod
    def of(cls, scenario: Scenario, seed: int) -> Self:
        world = scenario.world(seed)
        scene = scenario.scene_for(seed)
        recorded = scene.recording.vehicles if isinstance(scene, RecordedScenario) else ()
        route = route_of(world)
        return cls(
            world.map,
            Snapshot.of(world),
            MultiLineString([route] if len(route) > 1 else []),
            MultiLineString([each.states[:, 1:3] for each in recorded if len(each.states) > 1]),
        )

    def draw(self, view: View, lane_ids: bool = False, grid: float | None = None) -> Image.Image:
        """`grid` is the metres between lines on the ground, if there are to be any."""
        image = Image.new("RGB", view.size)
        tiles = roadway_of(self.map).tiles
        guides = _arrows(tiles, view.scale) + (lane_extents(tiles) if lane_ids else [])
        lines = MultiLineString(guides)
        for corner in itertools.product(*(range(0, side, _PATCH) for side in view.size)):
            width, height = np.minimum(np.subtract(view.size, corner), _PATCH).tolist()
            center = view.to_map(np.add(corner, (width / 2, height / 2)))
            canvas = Canvas(view._replace(center=center, size=(width, height)), colors.GROUND)
            if grid:
                _draw_grid(canvas, grid)
            self._draw_on(canvas, lines)
            image.paste(canvas.finish(), (corner[0], corner[1]))
        labels, radius = Labels(image, view, self.map.drivable_area), sign_radius(view.scale)
        labels.keep_clear(roadway_of(self.map).signs.middles(radius), radius)
        self._label(labels, lane_ids)
        return image

    def _draw_on(self, canvas: Canvas, guides: MultiLineString) -> None:
        on_top = draw_road(canvas, self.map, self.snapshot)
        canvas.lines(guides, colors.FAINT_PAINT, 0.16)
        canvas.lines(self.recorded_paths, colors.RECORDED, 0.15)
        canvas.lines(self.route, colors.PLAN, 0.35, pixels=2)
        for figure in on_top:
            figure.draw(canvas)

    def _label(self, labels: Labels, lane_ids: bool) -> None:
        if self.snapshot is not None:
            labels.pin("ego", self.snapshot.ego.state[None, 1:3], colors.EGO)
            if self.snapshot.goal is not None:
                inside = shapely.get_coordinates(self.snapshot.goal.polygon.point_on_surface())
                labels.pin("goal", inside, colors.GOAL_LABEL)
        if lane_ids:
            name_lanes(labels, roadway_of(self.map).tiles)
        labels.draw()


def _arrows(tiles: Tiles, scale: float) -> list[Floats]:
    """Chevrons that point the way the traffic goes."""
    counts = (tiles.mileage - _FIRST_ARROW) // (_ARROW_SPACING / scale)
    is_marked = (counts[:, 0] < counts[:, 1]) & ~tiles.in_junction & (tiles.width > 2)
    is_marked[tiles.overpasses.other] = False
    axes = np.stack([tiles.direction[is_marked], tiles.outwards[LEFT, is_marked]], axis=1)
    return list(tiles.center[is_marked, None] + max(1, min(6 / scale, 1.8)) * _ARROW @ axes)


def _draw_grid(canvas: Canvas, spacing: float) -> None:
    center, reach = canvas.view.center, canvas.view.reach
    for axis in (0, 1):
        for value in grid_values(canvas.view, axis, spacing):
            ends = np.array([center - reach, center + reach])
            ends[:, axis] = value
            canvas.line(ends, colors.GRID, 0)


def grid_values(view: View, axis: int, spacing: float) -> Floats:
    """The multiples of `spacing` that x (0) or y (1) takes in the view."""
    low, high = view.center[axis] - view.reach[axis], view.center[axis] + view.reach[axis]
    return np.arange(np.ceil(low / spacing), high / spacing) * spacing
