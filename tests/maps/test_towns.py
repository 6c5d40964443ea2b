"""Generated towns, measured with shapely and driven through."""

import collections
import functools
import itertools

import numpy as np
import pytest
import shapely
from networks import random_routes

import lanewise as lw
from lanewise.maps.town.generator import generate_town
from lanewise.scenarios.mapped import MapScenario

SEEDS = range(40)
town_of = functools.cache(generate_town)


@pytest.fixture
def towns():
    return [town_of(seed) for seed in SEEDS]


def part_of(lane):
    """Its street or junction."""
    return lane.id.split("/")[0]


def lanes_in(kind, road):
    return [lane for lane in road.lanes if lane.id.startswith(kind)]


def line_of(lane):
    return shapely.LineString(lane.center)


def path_of(lane):
    return lane.center @ [1, 1j]


def turn_of(lane):
    steps = np.diff(path_of(lane))
    return np.angle(steps[-1] / steps[0])


def junction_areas(road):
    groups = itertools.groupby(lanes_in("junction", road), part_of)
    return [shapely.MultiPolygon([lane.polygon() for lane in own]).convex_hull for _, own in groups]


def reached(starts, steps):
    found = set(starts)
    while more := {b for a, b in steps if a in found} - found:
        found |= more
    return found


def states_of(light):
    """One for each second of the cycle."""
    states = [state for state, seconds in light.cycle for _ in range(round(seconds))]
    return np.roll(states, round(light.offset))


def bodies_along(path, length, width, rear_overhang, guide):
    """The footprints of a vehicle that keeps a point `guide` metres before its axle on a path."""
    along = np.append(0, np.abs(np.diff(path)).cumsum())
    corners = (
        np.array([0, length, length, 0]) - rear_overhang + np.array([-1, -1, 1, 1]) * width / 2j
    )
    axle, found = path[0], []
    for point in np.interp(np.arange(guide, along[-1], 0.5), along, path):
        direction = (point - axle) / abs(point - axle)
        axle = point - guide * direction
        found.append(axle + direction * corners)
    return shapely.polygons(np.stack([np.real(found), np.imag(found)], axis=-1))


def way_through(road, lane, run_out):
    """A junction's lane, from 4 m before it to `run_out` metres after it."""
    own, after = path_of(lane), road.lane(lane.successors[0])
    onward = np.interp(np.arange(1, run_out), after.distances, path_of(after))
    before = next(each for each in road.lanes if lane.id in each.successors)
    run_up = np.interp(before.length - np.arange(4, 0, -1), before.distances, path_of(before))
    return np.concatenate([run_up, own, onward])


def test_a_seed_always_gives_the_same_town():
    for seed in (0, 2**64):
        first, second = generate_town(seed), generate_town(seed)
        assert first.map is second.map  # maps are shared by their content
        assert first.parking == second.parking
        assert np.array_equal(first.crossing_places, second.crossing_places)
    assert generate_town(np.uint64(3)).map is town_of(3).map
    assert generate_town(2**32).map is not town_of(0).map


@pytest.mark.parametrize(
    ("seed", "side", "named"), [(-1, None, "seed"), (0.5, None, "seed"), (0, "middle", "side")]
)
def test_a_bad_argument_is_named(seed, side, named):
    with pytest.raises(ValueError, match=named):
        generate_town(seed, side=side)


def test_the_other_side_is_the_mirror_image():
    seed = next(seed for seed in SEEDS if town_of(seed).parking)
    right, left = (generate_town(seed, side=side) for side in ("right", "left"))
    for own, mirrored in zip(right.map.lanes, left.map.lanes, strict=True):
        assert np.array_equal(own.left_border, mirrored.right_border * [1, -1])
        assert (own.left, own.solid_left) == (mirrored.right, mirrored.solid_right)
    assert left.parking == [(*stretch, -offset) for *stretch, offset in right.parking]
    assert np.array_equal(left.crossing_places, right.crossing_places * [1, -1, 1, -1])


def test_opposite_lanes_share_the_border_that_suits_the_side(towns):
    for town in towns:
        shared = collections.Counter()
        for a, b in itertools.combinations(lanes_in("street", town.map), 2):
            for border in ("left_border", "right_border"):
                shared[border] += np.array_equal(getattr(a, border), getattr(b, border)[::-1])
        inner, kerb = ("left_border", "right_border")[:: 1 if town.side == "right" else -1]
        assert shared[inner] > 0 and shared[kerb] == 0


def test_every_lane_lies_on_a_way_from_outside_to_outside(towns):
    for road, *_ in towns:
        links = [(lane.id, id) for lane in road.lanes for id in lane.successors]
        steps = links + [
            (lane.id, id) for lane in road.lanes for id in (lane.left, lane.right) if id
        ]
        fed = {id for _, id in links}
        entries = [lane for lane in road.lanes if lane.id not in fed and lane.width[0] > 2]
        exits = [lane for lane in road.lanes if not lane.successors and lane.width[-1] > 2]
        ends = [lane.center[0] for lane in entries] + [lane.center[-1] for lane in exits]
        # Rounding may leave a speck beside the surface.
        (surface,) = (part for part in shapely.get_parts(road.drivable_area) if part.area > 1e-9)
        assert shapely.distance(shapely.points(ends), surface.exterior).max() < 0.01
        ids = {lane.id for lane in road.lanes}
        assert reached([lane.id for lane in entries], steps) == ids
        assert reached([lane.id for lane in exits], [step[::-1] for step in steps]) == ids
        for before, after in links:
            assert np.allclose(road.lane(before).center[-1], road.lane(after).center[0], atol=1e-6)


def test_roads_meet_only_at_junctions_which_lie_well_apart(towns):
    for road, *_ in towns:
        areas = junction_areas(road)
        assert 4 <= len(areas) <= 8
        streets = [lane.polygon().buffer(-0.01) for lane in lanes_in("street", road)]
        assert shapely.STRtree(streets).query(streets, "intersects").shape[1] == len(streets)
        for _, own in itertools.groupby(
            lanes_in("street", road), lambda lane: lane.id.split("/")[0]
        ):
            lanes = list(own)
            lengths = [
                lane.length + sum(each.length for each in lanes if each.id in lane.successors)
                for lane in lanes
            ]
            assert max(lengths) > 34
        assert not any(a.intersects(b) for a, b in itertools.combinations(areas, 2))


def test_a_car_fits_through_every_lane_of_every_junction(towns):
    for road, *_ in towns[:12]:
        shapely.prepare(road.drivable_area)
        for lane in lanes_in("junction", road):
            if "ring" not in lane.id:
                bodies = bodies_along(way_through(road, lane, 8), 5, 2, 1, guide=2.4)
                assert shapely.contains(road.drivable_area, bodies).all(), lane.id


def test_a_bus_fits_through_many_turns_but_not_all(towns):
    fits = [
        shapely.contains(
            road.drivable_area, bodies_along(way_through(road, lane, 20), 12, 2.55, 3.2, guide=5)
        ).all()
        for road, *_ in towns[:12]
        for lane in lanes_in("junction", road)
        if lane.id.split("/")[1].isdigit() and abs(turn_of(lane)) > 1
    ]
    assert 0.3 < np.mean(fits) < 0.9


def test_a_cramped_town_has_tighter_junctions_that_lie_closer_together(towns):
    def sizes(some):
        turns = [lane.length for road, *_ in some for lane in lanes_in("junction", road)]
        apart = [
            a.distance(b)
            for road, *_ in some
            for a, b in itertools.combinations(junction_areas(road), 2)
        ]
        return np.median(turns), min(apart)

    usual, cramped = sizes(towns[:12]), sizes([town_of(seed, cramped=True) for seed in range(12)])
    assert cramped[0] < 0.8 * usual[0]
    assert 15 < cramped[1] < 30 < usual[1]


@pytest.mark.parametrize("cramped", [False, True])
def test_a_lone_car_arrives(towns, cramped):
    towns = [town_of(seed, cramped=True) for seed in range(12)] if cramped else towns
    outcomes = collections.Counter()
    for seed, town in enumerate(towns):

        class InTown(MapScenario):
            def build_map(self, road=town.map):
                return road

        for ego, goal in random_routes(town.map, 3, seed):
            world = InTown(map="merging", vehicles=1, ego=ego, goal=goal, time_limit=600).world(0)
            world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
            while world.outcome is None:
                world.step(1)
            outcomes[world.outcome] += 1
    assert outcomes == {"success": 3 * len(towns)}


def test_paths_that_meet_have_green_together_only_if_one_gives_way(towns):
    meetings = 0
    for road, *_ in towns:
        states = {light.id: states_of(light) for light in road.lights}
        ways = [
            (part_of(road.lane(line.lane)), road.lane(id), states[line.light])
            for line in road.stop_lines
            if line.light and line.light.startswith("junction")
            for id in ([line.toward] if line.toward else road.lane(line.lane).successors)
        ]
        governed = {part_of(lane) for _, lane, _ in ways}
        assert len(ways) == sum(part_of(lane) in governed for lane in road.lanes)
        assert all(np.char.startswith(shown, "green").any() for shown in states.values())
        lines = np.array([line_of(lane) for _, lane, _ in ways], dtype=object)
        for a, b in shapely.STRtree(lines).query(lines, "dwithin", 2).T:
            (street, lane, shown), (its_street, its_lane, its_shown) = ways[a], ways[b]
            if street != its_street:
                meetings += 1
                both = (shown != "red") & (its_shown != "red")
                if both.any() and lane.priority <= its_lane.priority:
                    assert lane.priority == 0 and "green" not in shown[both]
        for crosswalk in road.crosswalks:
            for (*_, shown), line in zip(ways, lines, strict=True):
                if line.intersects(crosswalk.polygon):
                    assert not ((states[crosswalk.light] == "green") & (shown == "green")).any()
    assert meetings > 1000


def test_traffic_at_a_sign_ranks_below_that_without_one(towns):
    compared = 0
    for road, *_ in towns:
        signed = {
            id
            for line in road.stop_lines
            if line.kind != "light"
            for id in ([line.lane] if "junction" in line.lane else road.lane(line.lane).successors)
        }
        for _, own in itertools.groupby(lanes_in("junction", road), part_of):
            for a, b in itertools.permutations(own, 2):
                if a.id in signed and b.id not in signed and "/out" not in b.id:
                    compared += 1
                    assert a.priority < b.priority
    assert compared > 1000


def test_crosswalks_go_from_kerb_to_kerb_behind_their_stop_lines(towns):
    gaps = []
    for road, *_ in towns:
        kerbs = road.drivable_area.boundary
        for crosswalk in road.crosswalks:
            ends = shapely.points([crosswalk.start, crosswalk.end])
            assert shapely.distance(ends, kerbs).max() < 0.1
            gap = shapely.distance(
                crosswalk.polygon, shapely.points([line.point for line in road.stop_lines])
            ).min()
            if crosswalk.light:
                gaps.append(gap)
            assert gap > 0.75
    # A one-way street that leads away from a junction has no line.
    assert np.isclose(gaps, 1, atol=0.25).mean() > 0.9


def test_parked_cars_and_crossing_places_keep_clear(towns):
    for town in towns:
        road = town.map
        junctions = junction_areas(road)
        taken = [crosswalk.polygon for crosswalk in road.crosswalks]
        assert len({id.split("/")[0] for id, *_ in town.parking}) == len(town.parking)
        for id, start, end, offset in town.parking:
            lane = road.lane(id)
            first, last = np.interp([start, end], lane.distances, path_of(lane))
            row = np.array([first, last]) + offset * 1j * (last - first) / abs(last - first)
            cars = shapely.LineString(np.c_[row.real, row.imag]).buffer(1, cap_style="flat")
            street = [each.polygon() for each in road.lanes if part_of(each) == part_of(lane)]
            own = [area for area in junctions if shapely.dwithin(area, street, 0.1).any()]
            assert lane.polygon().contains(cars) and shapely.distance(cars, own).min() > 45
            assert cars.distance(road.drivable_area.boundary) < 0.2
            assert (offset < 0) == (town.side == "right")
            width = np.interp(start, lane.distances, lane.width)
            solid = (*lane.solid_left, *lane.solid_right)
            assert width > 5.5 or not any(a < end + 10 and b > start - 10 for a, b in solid)
            taken.append(cars)
        for line in shapely.linestrings(town.crossing_places.reshape(-1, 2, 2)):
            beyond = shapely.distance(shapely.get_parts(line.boundary), road.drivable_area)
            assert beyond == pytest.approx(1, abs=0.1)
            assert shapely.distance(line, [*junctions, *taken]).min() > 15


def test_towns_are_varied(towns):
    seen = collections.Counter()
    for town in towns:
        road = town.map
        seen[town.side] += 1
        for lane in lanes_in("street", road):
            seen[round(lane.speed_limit * 3.6)] += 1
            seen["turn lane"] += lane.width[0] < 0.01
            seen["lane drop"] += lane.width[-1] < 0.01
            seen["three lanes"] += bool(lane.left and lane.right)
            seen["new limit"] += any(id.startswith("street") for id in lane.successors)
            steps = np.diff(path_of(lane))
            curvatures = 2 * np.angle(steps[1:] / steps[:-1]) / (abs(steps[1:]) + abs(steps[:-1]))
            seen["tight bend"] += (abs(curvatures) > 1 / 15).any()
        for _, own in itertools.groupby(lanes_in("junction", road), part_of):
            ids = {lane.id for lane in own}
            arriving = [
                lane for lane in road.lanes if ids & {*lane.successors} and lane.id not in ids
            ]
            leaving = {id for each in ids for id in road.lane(each).successors} - ids
            seen[f"{len({*map(part_of, [*arriving, *map(road.lane, leaving)])})} arms"] += 1
            kinds = {line.lane: line.kind for line in road.stop_lines if "junction" in line.lane}
            kinds |= {
                line.lane: line.kind
                for line in road.stop_lines
                if line.s > road.lane(line.lane).length - 0.01
            }
            signs = {kinds.get(lane.id, "none") for lane in arriving}
            seen["roundabout" if ids & kinds.keys() else " and ".join(sorted(signs))] += 1
        seen["arrow"] += any(line.toward for line in road.stop_lines)
        seen["green-yield"] += any("green-yield" in dict(light.cycle) for light in road.lights)
        seen.update("lit crosswalk" if each.light else "zebra" for each in road.crosswalks)
        seen.update("bay" if abs(offset) > 1.5 else "in the way" for *_, offset in town.parking)
    expected = [
        *("left", "right", 30, 50, 60, 70, "new limit", "tight bend", "bay", "in the way"),
        *("turn lane", "lane drop", "three lanes", "3 arms", "4 arms", "5 arms", "roundabout"),
        *("light", "stop", "none", "none and stop", "none and yield", "arrow", "green-yield"),
        *("lit crosswalk", "zebra"),
    ]
    assert [name for name in expected if seen[name] < 5] == []
