import gymnasium as gym
import numpy as np
import pytest
from pictures import colors_at, has_paint, where
from scenes import lane, on_ring, ring_road, straight_road, world_of

import lanewise as lw
from lanewise.rendering import colors, frames
from lanewise.rendering.canvas import Canvas, View
from lanewise.rendering.figures import Figure, color_of
from lanewise.rendering.snapshot import Snapshot
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.world.vehicle import Body


def test_a_frame_shows_road_goal_plan_and_cars_where_they_are():
    road = straight_road(2)
    goal = lw.Goal(road, {"0": (150, 160)})
    frame = frames.render(world_of(road, (100, 0, 0, 10), (120, 3.5, 0, 10), goal=goal))
    pixels_per_metre = frame.shape[1] / (frames.SECONDS_IN_STRIP * 30)
    ego = where(frame, colors.EGO).mean(axis=0)
    for color, metres in ((colors.TRAFFIC, (20, -3.5)), (colors.GOAL, (53.5, 0))):
        assert (where(frame, color).mean(axis=0) - ego) / pixels_per_metre == pytest.approx(
            metres, abs=0.3
        )
    assert where(frame, colors.PLAN)[:, 0].min() > ego[0]
    assert len(where(frame, colors.ASPHALT)) > 10_000


def test_the_inside_of_a_ring_is_not_road():
    world = world_of(ring_road(12), on_ring(12, 1.0, 3))
    assert colors_at(world, (0, 0), (12, 0)) == [colors.GROUND, colors.ASPHALT]


def test_both_environments_render_alike():
    env = gym.make("lanewise/Highway-v0", render_mode="rgb_array")
    envs = gym.make_vec("lanewise/Highway-v0", 2, render_mode="rgb_array")
    env.reset(seed=1)
    envs.reset(seed=0)
    assert np.array_equal(envs.render()[1], env.render())


@pytest.mark.parametrize("name", SCENARIOS)
def test_only_junctions_get_the_tall_view(name):
    frame = frames.render(lw.make_scenario(name).world(0))
    assert frame.shape == (
        (576, 768, 3) if name in ("intersection", "roundabout", "town") else (288, 960, 3)
    )
    assert len(where(frame, colors.EGO)) > 100


def test_a_junction_is_north_up_with_lines_up_to_it_and_none_inside():
    world = world_of(lw.make_scenario("intersection").map, (1.75, -25, np.pi / 2, 0))
    frame = frames.render(world)
    width, height = np.ptp(where(frame, colors.EGO), axis=0)
    assert height > 2 * width
    assert all(has_paint(world, *[(x, 0) for x in range(12, 40)]))
    assert not any(has_paint(world, *[(x, y) for x in range(-9, 10) for y in (-0.5, 0, 0.5)]))
    side_road, main_road = [(x, -11) for x in (0.6, 1.3, 2.2, 3)], [(-11, -1.3), (-11, -2.2)]
    assert has_paint(world, *side_road, *main_road) == [True] * 4 + [False] * 2


def test_opposing_lanes_of_left_hand_traffic_have_a_centre_line_too():
    road = lw.Map(
        [lane("east", [(0, 1.75), (200, 1.75)]), lane("west", [(200, -1.75), (0, -1.75)])]
    )
    assert all(has_paint(world_of(road, (20, 1.75, 0, 0)), *[(x, 0) for x in range(30, 60)]))


def test_dashes_go_on_across_lanes_shorter_than_a_dash():
    short_lanes = lw.Map(
        lane(
            f"{side}/{k}",
            [(1.3 * k, 3.5 * side), (1.3 * k + 1.3, 3.5 * side)],
            successors=[f"{side}/{k + 1}"] if k < 79 else [],
            **{"right" if side else "left": f"{1 - side}/{k}"},
        )
        for k in reversed(range(80))
        for side in (0, 1)
    )
    between = [(x + 0.25, 1.75) for x in range(30, 90)]
    painted = has_paint(world_of(short_lanes, (20, 0, 0, 0)), *between)
    assert painted == has_paint(world_of(straight_road(2), (20, 0, 0, 0)), *between)
    assert sum(painted) == 30


def test_the_span_suits_the_egos_own_lane():
    town = lane("town", [(0, 0), (300, 0)], speed_limit=10)
    road = lw.Map([town, lane("motorway", [(0, 50), (300, 50)], speed_limit=36)])
    slow, fast = (frames.view_of(Snapshot.of(world_of(road, (50, y, 0, 5)))) for y in (0, 50))
    assert (960 / slow.scale, 960 / fast.scale) == pytest.approx((75, 4.2 * 36))


@pytest.mark.parametrize("upper", ["east", "north"])
def test_a_bridge_hides_what_is_under_it(upper):
    centers = {"east": [(-99, 0), (99, 0)], "north": [(0, -99), (0, 99)]}
    road = lw.Map(lane(id, line, 7, elevation=6 * (id == upper)) for id, line in centers.items())
    world = world_of(road, (-40, 0, 0, 0), (-0.8, 0, 0, 0))
    assert colors_at(world, (0, 0)) == [colors.TRAFFIC if upper == "east" else colors.ASPHALT]
    assert has_paint(world, (0, 3.5), (-3.5, 2.2)) == [upper == "east", upper == "north"]


def test_parked_cars_lorries_and_pedestrians_look_their_part():
    road = lw.Map([lane("street", [(0, 0), (200, 0)], 8, speed_limit=10)])
    vehicles = [(20, 0, 0, 0), (30, 0, 0, 0), (40, -2.5, 0, 0), (50, 0, 0, 5), (36, 3, 1.5, 1)]
    car = (5, 2, 1, 2.7)
    world = world_of(road, *vehicles, bodies=[car] * 3 + [(12, 2.5, 2, 6), (0.6, 0.6, 0.3, 0.3)])
    assert colors_at(world, (31, 0), (41, -2.5), (58.5, 0), (35.55, 2.8)) == [
        colors.TRAFFIC,
        colors.PARKED,
        colors.LORRY,
        colors.PEDESTRIAN,
    ]


@pytest.mark.parametrize("behavior", ["idm", "random"])
def test_an_imperfect_ego_is_drawn_where_it_truly_is(behavior):
    world = lw.make_scenario("merging", observation_noise=2, action_delay=3).world(0)
    world.set_behavior(world.ego_id, lw.load_behavior(behavior))
    for _ in range(3):
        world.step(0.2)
        _, x, y, _, _ = world.state(world.ego_id)
        assert colors_at(world, (x + 1, y)) == [colors.EGO]


SIZES = {
    "car": (5, 2),
    "lorry": (12, 2.5),
    "bus": (12, 2.5),
    "motorcycle": (2.2, 0.8),
    "bicycle": (1.8, 0.6),
    "pedestrian": (0.5, 0.5),
    "object": (1, 1),
}


def picture_of(kind, size, color, scale=8):
    canvas = Canvas(View(np.zeros(2), scale, (240, 50)), colors.GROUND)
    Figure(np.zeros(5), Body.of_size(*size), 0.0, color, kind).draw(canvas)
    return np.array(canvas.finish())


def test_each_kind_has_a_shape_and_a_colour_of_its_own():
    assert len({picture_of(kind, (6, 2), colors.EGO).tobytes() for kind in SIZES}) == len(SIZES)
    assert len({color_of(kind, False) for kind in SIZES}) == len(SIZES)
    for kind, size in SIZES.items():
        color = color_of(kind, False)
        assert len(where(picture_of(kind, size, color), color)) > 15, kind


@pytest.mark.parametrize(("scale", "pixels"), [(8, 12), (1, 7)])
def test_a_pedestrian_can_be_seen_at_any_zoom(scale, pixels):
    picture = picture_of("pedestrian", SIZES["pedestrian"], colors.PEDESTRIAN, scale)
    assert (picture != picture[0, 0]).any(axis=(1, 2)).sum() == pytest.approx(pixels, abs=2)


def test_someone_who_stands_at_the_kerb_does_not_look_parked():
    assert color_of("pedestrian", is_parked=True) == colors.PEDESTRIAN
