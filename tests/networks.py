"""Seeded road networks from SUMO's generator, and the two things that have to hold on any map."""

import random
import subprocess
from pathlib import Path

import numpy as np

import lanewise as lw

LONGEST_WAIT = 180  # s
_ROUTE_LENGTH = 400  # m


def sumo_program(name, *arguments):
    import sumo

    program = Path(sumo.SUMO_HOME, "bin", name)
    options = ["--no-warnings", "--xml-validation", "never"]
    subprocess.run([program, *options, *map(str, arguments)], check=True, capture_output=True)


def generate(seed, folder):
    """A grid, a spider's web or a random network. One in four is converted to OpenDRIVE."""
    draw = random.Random(seed)
    kind = ("grid", "spider", "rand")[seed % 3]
    options = {
        "grid": {
            "grid.x-number": draw.randint(2, 5),
            "grid.y-number": draw.randint(2, 5),
            "grid.length": draw.choice([35, 50, 80, 120, 200]),
            "grid.attach-length": draw.choice([0, 60, 100]),
        },
        "spider": {
            "spider.arm-number": draw.randint(3, 8),
            "spider.circle-number": draw.randint(2, 4),
            "spider.space-radius": draw.choice([40, 60, 100]),
        },
        "rand": {
            "rand.iterations": draw.randint(15, 60),
            "rand.min-distance": draw.choice([40, 100]),
        },
    }[kind]
    options |= {
        "seed": seed,
        "default.lanenumber": draw.randint(1, 3),
        "random-lanenumber": draw.random() < 0.5,
        "turn-lanes": draw.choice([0, 0, 1, 2]),
        "lefthand": draw.random() < 0.3,
    }
    path = Path(folder, f"{kind}-{seed}.net.xml")
    words = [f"--{name}={value}" for name, value in options.items()]
    sumo_program("netgenerate", f"--{kind}", *words, "-o", path)
    if seed % 4 < 3:
        return path
    converted = Path(folder, f"{kind}-{seed}.xodr")
    sumo_program("netconvert", "-s", path, "--opendrive-output", converted)
    return converted


def random_routes(road, count, seed=0):
    """Starts and goals of random walks along the links, whatever lanewise thinks of their shape."""
    draw = random.Random(seed)
    roomy = {lane.id for lane in road.lanes if lane.length > 16 and lane.width.min() >= 2.4}
    places = {road.lanes[int(k)].id: float(s) for k, s, *_ in road.native.free_places()[::-1]}
    starts = sorted(places.keys() & roomy)
    routes = []
    for _ in range(20 * count if starts else 0):
        first = lane = road.lane(draw.choice(starts))
        last, driven, seen = first, 0, {first.id}
        while driven < _ROUTE_LENGTH and (
            onward := [id for id in lane.successors if id not in seen]
        ):
            lane = road.lane(draw.choice(onward))
            if lane.width.min() < 2:
                break
            seen.add(lane.id)
            driven, last = driven + lane.length, lane if lane.id in roomy else last
        start, end = places[first.id], last.length / 2
        goal = {"sections": [{"lane": last.id, "start": end, "end": end + 6}]}
        if last is not first or start < end:
            routes.append(({"lane": first.id, "s": start, "speed": 0}, goal))
    return routes[:count]


def drive_alone(path, count):
    """The outcome of gap-merge on each of some routes, with the route and where it ended."""
    for ego, goal in random_routes(lw.load_map(path), count):
        scenario = lw.make_scenario(
            {"name": "map", "map": path}, vehicles=1, ego=ego, goal=goal, time_limit=600
        )
        world = scenario.world(0)
        world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
        while world.outcome is None:
            state = world.state(world.ego_id)
            world.step(1)
        yield world.outcome, ego, goal, state


def run_traffic(path, seed=0, seconds=600, **fields):
    """The world afterwards, and the longest time for which each car has stood."""
    world = lw.make_scenario({"name": "map", "map": path}, **fields).world(seed)
    world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
    stops, longest = {}, {}
    while world.time < seconds:
        world.step(2)
        view = world.observe(world.ego_id)
        places = view.other_states[:, 1] + 1j * view.other_states[:, 2]
        for id, place in zip(view.other_ids.tolist(), places.tolist(), strict=True):
            if abs(place - stops.get(id, (np.inf,))[0]) > 1:
                stops[id] = place, world.time
            longest[id] = max(longest.get(id, 0), world.time - stops[id][1])
    return world, longest
