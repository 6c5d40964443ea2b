"""A range in place of a number."""

import numpy as np
import pytest
from map_files import opendrive, road

import lanewise as lw


def test_a_range_spreads_over_the_seeds():
    scenario = lw.make_scenario("merging", lane_width=(3, 4.5), observation_noise=[0, 0.3])
    widths = [scenario.world(seed).map.lanes[0].width.max() for seed in range(16)]
    np.testing.assert_allclose(sorted(widths), np.linspace(3, 4.5, 16), atol=1e-4)
    assert sorted(widths) != widths
    assert scenario.observation_noise == 0.3
    assert f"lane_width={widths[1]:g}," in scenario.world(1).scene


def test_whole_numbers_are_drawn_equally_often_and_the_set_is_saved(tmp_path):
    lw.make_scenario("highway", lanes=(2, 4), vehicles=9, cases=6).save(tmp_path / "a.json")
    scenes = map(lw.make_scenario(tmp_path / "a.json").scene_for, range(6))
    assert sorted(each.lanes for each in scenes) == [2, 2, 3, 3, 4, 4]


def test_a_maps_fields_take_ranges(write):
    scenario = lw.make_scenario(write(opendrive(road()), "a.xodr"), action_delay=(0, 1), cases=2)
    assert {scenario.scene_for(seed).action_delay for seed in range(2)} == {0, 1}


def test_a_field_that_is_a_range_stays_one():
    assert lw.make_scenario("merging", speed=(8, 10), goal_speed=(5, 9)).speed == (8, 10)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"lane_width": (4, 3)}, "lane_width: a range goes from low to high"),
        ({"lane_width": (1, 3)}, "lane_width: input should be greater than or equal to 2.5"),
        ({"dt": (0.1, 0.2)}, "dt: input should be a valid number"),
    ],
)
def test_a_wrong_range_is_named(fields, words):
    with pytest.raises(ValueError, match=words):
        lw.make_scenario("merging", **fields)
