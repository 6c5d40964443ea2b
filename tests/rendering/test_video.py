import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageColor, ImageSequence
from scenes import all_states, finish, on_ring, ring_road, straight_road, world_of

import lanewise as lw
from lanewise.rendering import frames

MERGING = lw.make_scenario("merging")


def where(frame, color):
    """(n, 2): the columns and rows of the pixels of one colour."""
    return np.argwhere((frame == ImageColor.getrgb(color)).all(axis=-1))[:, ::-1]


def test_a_frame_shows_road_goal_plan_and_cars_where_they_are():
    road = straight_road(2)
    goal = lw.Goal(road, {"0": (150, 160)})
    frame = frames.render(world_of(road, (100, 0, 0, 10), (120, 3.5, 0, 10), goal=goal))
    pixels_per_metre = frame.shape[1] / (frames.SECONDS_IN_VIEW * 30)
    ego = where(frame, frames.EGO).mean(axis=0)
    for color, metres in ((frames.TRAFFIC, (20, -3.5)), (frames.GOAL, (53.5, 0))):
        assert (where(frame, color).mean(axis=0) - ego) / pixels_per_metre == pytest.approx(
            metres, abs=0.3
        )
    assert where(frame, frames.PLAN)[:, 0].min() > ego[0]
    assert len(where(frame, frames.ASPHALT)) > 10_000


def test_the_inside_of_a_ring_is_not_road():
    frame = frames.render(world_of(ring_road(12), on_ring(12, 1.0, 3)))
    pixels_per_metre = frame.shape[1] / (frames.SECONDS_IN_VIEW * 30)
    column, row = where(frame, frames.EGO).mean(axis=0) - (0, 12 * pixels_per_metre)
    assert tuple(frame[round(row), round(column)]) == ImageColor.getrgb(frames.GROUND)


def test_both_environments_render_alike():
    env = gym.make("lanewise/Highway-v0", render_mode="rgb_array")
    envs = gym.make_vec("lanewise/Highway-v0", 2, render_mode="rgb_array")
    env.reset(seed=1)
    envs.reset(seed=0)
    assert np.array_equal(envs.render()[1], env.render())


def seconds_of(path):
    if path.suffix == ".mp4":
        return imageio_ffmpeg.count_frames_and_secs(path)[0] / 20
    with Image.open(path) as gif:
        return sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) / 1000


@pytest.mark.parametrize("name", ["a.gif", "-b.mp4"])
@pytest.mark.parametrize("dt", [0.2, 0.13])
@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_video_lasts_as_long_as_its_episode_and_does_not_change_it(tmp_path, name, dt):
    scenario, behavior = lw.make_scenario("merging", time_limit=1.5), lw.load_behavior("random")
    world = scenario.world(0)
    world.set_behavior(0, behavior)
    lw.record_video(world, tmp_path / name, dt)
    assert seconds_of(tmp_path / name) == pytest.approx(world.time, abs=0.05)
    assert np.array_equal(all_states(world), all_states(finish(scenario, behavior, 0, dt)))


def test_an_unknown_format_is_refused_before_the_world_moves(tmp_path):
    world = MERGING.world(0)
    with pytest.raises(ValueError, match=r"unknown video format '\.avi'"):
        lw.record_video(world, tmp_path / "a.avi")
    assert (world.time, list(tmp_path.iterdir())) == (0, [])
