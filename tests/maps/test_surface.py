import pytest
import shapely

import lanewise as lw


def frame(width, height):
    """Four lanes, each 4 m wide, around a hole of this size."""
    lines = [
        [(-4, -2), (width + 4, -2)],
        [(-4, height + 2), (width + 4, height + 2)],
        [(-2, 0), (-2, height)],
        [(width + 2, 0), (width + 2, height)],
    ]
    return [lw.Lane.from_center(str(k), line, 4, speed_limit=10) for k, line in enumerate(lines)]


@pytest.mark.parametrize(
    ("width", "height", "is_road"), [(2, 3, True), (200, 0.2, True), (4, 4, False), (30, 1, False)]
)
def test_small_holes_and_slivers_are_road_but_islands_are_not(width, height, is_road):
    area = lw.Map(frame(width, height)).drivable_area
    assert area.contains(shapely.Point(width / 2, height / 2)) == is_road


def test_a_filled_hole_swallows_the_road_inside_it():
    inner = lw.Lane.from_center("inner", [(0.5, 1), (1.5, 1)], 1, speed_limit=10)
    assert lw.Map([*frame(2, 2), inner]).drivable_area.equals(shapely.box(-4, -4, 6, 6))
