"""Small cases of faults that fuzzing and reading found: each gets an error about its input."""

import io
import json

import pytest
from map_files import commonroad, lanelet
from scenes import lane, seen, straight_road

import lanewise as lw
from lanewise.common.checks import InputError
from lanewise.hosts import protocol
from lanewise.policies.tensor_file import AGENT


def test_weights_that_would_overflow(agent_path, tmp_path):
    description, tensors = AGENT.read(agent_path)
    tensors["layers.0.bias"] += 1e38
    AGENT.write(tmp_path / "huge.safetensors", description, tensors)
    with pytest.raises(
        InputError, match=r"huge\.safetensors: tensor 'layers.0.bias' must be within"
    ):
        lw.load_behavior(tmp_path / "huge.safetensors")


def test_a_lane_that_is_a_sliver_or_far_away():
    with pytest.raises(InputError, match="no surface"):
        lw.Map([lane("a", [(0, 0), (100, 0)], width=1e-300)])
    with pytest.raises(InputError, match="coordinates must be within"):
        lane("a", [(0, 0), (1e39, 0)])


def test_a_state_that_is_far_away_or_timed_in_microseconds():
    with pytest.raises(InputError, match="1,000 km from the map"):
        seen(straight_road(), (1e9, 0, 0, 10))
    with pytest.raises(InputError, match="a time must be in seconds"):
        lw.ObservedWorld.from_states(straight_road(), [[1.7e15, 10, 0, 0, 10]], memory={})


@pytest.mark.parametrize(
    ("id", "depth", "message"), [(2**64, 0, "fit in 64 bits"), (5, 2000, "must be above 0")]
)
def test_an_obstacle_with_a_huge_id_or_deeply_nested_shapes(write, id, depth, message):
    circle = f"<circle><radius>{0 if depth else 1}</radius></circle>"
    shape = "<shapeGroup>" * depth + circle + "</shapeGroup>" * depth
    state = "<position><point><x>9</x><y>0</y></point></position><time><exact>0</exact></time>"
    obstacle = f"""<dynamicObstacle id="{id}"><shape>{shape}</shape>
        <initialState>{state}</initialState></dynamicObstacle>"""
    with pytest.raises(InputError, match=message):
        lw.make_scenario(write(commonroad(lanelet(1), obstacle)))


def test_a_request_to_drive_one_vehicle_twice():
    road = {"type": "map", "lanes": [{"id": "a", "center": [[0, 0], [99, 0]], "speed_limit": 9}]}
    car = {"id": 1, "x": 9, "y": 0, "heading": 0, "speed": 1}
    plan = {"type": "plan", "time": 0, "dt": 0.1, "vehicles": [car], "drive": [{"id": 1}] * 2}
    requests, replies = "\n".join(map(json.dumps, [road, plan])).encode(), io.BytesIO()
    protocol.serve(lw.load_behavior("idm"), io.BytesIO(requests), replies)
    assert b"named twice" in replies.getvalue()


def test_a_step_longer_than_any_video(tmp_path):
    with pytest.raises(InputError, match="at most 300 s"):
        lw.record_video(lw.make_scenario("merging").world(), tmp_path / "long.gif", dt=3600)
