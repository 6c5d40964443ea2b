import imageio_ffmpeg
import numpy as np
import pytest
from map_files import opendrive, road
from PIL import Image, ImageColor, ImageSequence
from scenes import all_states, finish, straight_road, world_of

import lanewise as lw
from lanewise.rendering import colors
from lanewise.rendering.snapshot import Snapshot

MERGING = lw.make_scenario("merging")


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


def test_vehicles_that_come_or_go_move_on_for_half_of_their_step():
    lanes = straight_road(2)
    before = Snapshot.of(world_of(lanes, (100, 0, 0, 10), (120, 0, 0, 10), ids=[0, 1]))
    world = world_of(lanes, (100, 0, 0, 10), (90, 3.5, 0, 10), ids=[0, 2])
    world.step(1.0)
    early, late = (before.towards(Snapshot.of(world), share).figures for share in (0.25, 0.75))
    assert (list(early), list(late)) == ([0, 1], [0, 2])
    assert early[1].state[1] == pytest.approx(122.5)
    assert late[2].state[1] == pytest.approx(world.state(2)[1] - 2.5, abs=0.1)


def test_a_gif_keeps_the_colour_of_someone_who_is_there_only_briefly(tmp_path, write):
    write(opendrive(road()), "road.xodr")
    rows = ["1,0,car,10,-2,4,2", "1,4000,car,50,-2,4,2", "2,200,pedestrian,30,6,1,1"]
    header = "track_id,timestamp_ms,agent_type,x,y,length,width"
    tracks = write("\n".join([header, *rows, "2,400,pedestrian,30,6.2,1,1"]), "tracks.csv")
    scenario = lw.make_scenario(tracks, map=tmp_path / "road.xodr", time_limit=1.2)
    lw.record_video(scenario.world(0), tmp_path / "a.gif", scenario.dt)
    with Image.open(tmp_path / "a.gif") as gif:
        pictures = [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(gif)]
    pink = ImageColor.getrgb(colors.PEDESTRIAN)
    seen = [(np.abs(each - pink).max(axis=-1) < 8).any() for each in pictures]
    assert any(seen)
    assert not (seen[0] or seen[len(seen) // 2] or seen[-1])


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_junctions_video_has_the_size_of_its_frames(tmp_path):
    lw.record_video(lw.make_scenario("roundabout", time_limit=0.4).world(0), tmp_path / "a.mp4")
    reader = imageio_ffmpeg.read_frames(tmp_path / "a.mp4")
    assert next(reader)["size"] == (768, 576)
    assert len(list(reader)) == 8
