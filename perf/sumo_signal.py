"""Discharge rate and mean delay at one signalised junction, here and in SUMO.

    python perf/sumo_signal.py --flows 400 600 --steps 1 0.1

Both simulate the same four arms of one lane, under netconvert's plan of 42 s of green and 3 s of
yellow each way, with their default drivers, who all go straight on. SUMO's cars enter when, where
and as fast as ours did. Both figures come from the front bumpers' trajectories:

    discharge  cars an hour at the line, from the fifth of each green on, of those that had queued
    delay      seconds from 250 m before the line to 100 m after it, less those at the speed limit

It needs the extra `sumo`.
"""

import argparse
import collections
import contextlib
import itertools
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import libsumo
import numpy as np
import sumo

import lanewise as lw
from lanewise.common.native import core
from lanewise.scenarios.mapped import MapScenario
from lanewise.scenarios.options import Drivers
from lanewise.scenarios.scene import Layout, Scene
from lanewise.world.vehicle import CAR

ARMS = {"w": -1, "e": 1, "s": -1j, "n": 1j}  # their directions from the middle
OPPOSITE = dict(zip("wesn", "ewns", strict=True))
ARM_LENGTH, BEFORE, AFTER = 400.0, 250.0, 100.0  # m
LIMIT = 13.89  # m/s
WARM_UP, RUN_OUT = 90.0, 200.0  # s
QUEUING = 1.0  # m/s
NOSE = CAR.length - CAR.rear_overhang


class Track(NamedTuple):
    arm: str
    rows: list[tuple[float, float, float]]  # time, metres from the arm's start, and speed


class Crossroads(Scene):
    """Steady streams on all arms. The ego, which every scene has, is on a road of its own."""

    name = "crossroads"
    network: Path
    flow: float  # cars an hour on each arm
    drivers: Drivers = MapScenario.model_fields["drivers"].default

    def _lay_out(self) -> Layout:
        road, spacing = lw.load_map(self.network), 3600 * 0.9 * LIMIT / self.flow
        streams = [
            core.Platoon(road.index_of(f"{arm}c_0"), 2, 2, 80, has_inflow=True, routes=[route])
            for route, arm in enumerate(ARMS)
        ]
        ego = core.Platoon(road.index_of("aside_0"), 5, 5, 1, may_hold_ego=True, speed=(0, 0))
        traffic = core.Traffic(
            [core.Trip(None, self.time_limit)],
            spacing=(0.3 * spacing, 1.7 * spacing),
            speed=(0.9 * LIMIT, 0.9 * LIMIT),
            drivers=self.drivers.native,
            platoons=[*streams, ego],
            routes=[road.route_to(f"c{OPPOSITE[arm]}_0") for arm in ARMS],
        )
        return Layout(road, [None], traffic)


def build_network(folder: Path) -> Path:
    points = {arm: ARM_LENGTH * way for arm, way in ARMS.items()} | {
        "p": 200 + 200j,
        "q": 300 + 200j,
    }
    nodes = "".join(f'<node id="{id}" x="{z.real}" y="{z.imag}"/>' for id, z in points.items())
    ends = {a + b: (a, b) for arm in ARMS for a, b in (f"{arm}c", f"c{arm}")} | {"aside": "pq"}
    parts = {
        "node": f'{nodes}<node id="c" x="0" y="0" type="traffic_light"/>',
        "edge": "".join(
            f'<edge id="{id}" from="{a}" to="{b}" speed="{LIMIT}"/>' for id, (a, b) in ends.items()
        ),
    }
    for kind, text in parts.items():
        (folder / f"{kind}s.xml").write_text(f"<{kind}s>{text}</{kind}s>")
    options = (
        "-n nodes.xml -e edges.xml -o x.net.xml --no-turnarounds --offset.disable-normalization"
    )
    command = [Path(sumo.SUMO_HOME, "bin", "netconvert"), *options.split(), "-X", "never"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "x.net.xml"


def along(arm: str, x: float, y: float) -> float:
    return ARM_LENGTH - (complex(x, y) / ARMS[arm]).real


def our_tracks(network: Path, flow: float, seconds: float, seed: int) -> list[Track]:
    world = Crossroads(network=network, flow=flow, time_limit=3600).world(seed)
    world.set_behavior(world.ego_id, lw.load_behavior("constant(acceleration=-1)"))
    tracks: dict[int, Track] = {}
    while world.time < seconds + RUN_OUT:
        for id in {*world.vehicle_ids} - {world.ego_id}:
            time, x, y, _, speed = world.state(id)
            if id not in tracks:
                tracks[id] = Track(min(ARMS, key=lambda arm: along(arm, x, y)), [])
            tracks[id].rows.append((time, along(tracks[id].arm, x, y) + NOSE, speed))
        world.step(0.2)
    if world.collisions:
        raise SystemExit(f"our cars have collided: {world.collisions}")
    return [*tracks.values()]


def sumos_tracks(network: Path, ours: list[Track], step: float, seed: int) -> list[Track]:
    options = (
        f"--step-length {step} --seed {seed} --no-warnings --no-step-log --extrapolate-departpos"
    )
    libsumo.start(["sumo", "-n", str(network), *options.split()])
    with contextlib.closing(libsumo):
        for arm in ARMS:
            libsumo.route.add(arm, [f"{arm}c", f"c{OPPOSITE[arm]}"])
        for id, (arm, [first, *_]) in enumerate(ours):
            time, position, speed = map(str, first)
            libsumo.vehicle.add(str(id), arm, depart=time, departPos=position, departSpeed=speed)
        tracks, end = [Track(arm, []) for arm, _ in ours], max(rows[-1][0] for _, rows in ours)
        while (time := libsumo.simulation.getTime()) < end:
            libsumo.simulationStep()  # SUMO's outputs give its result the time at its start
            for id in libsumo.vehicle.getIDList():
                arm, rows = tracks[int(id)]
                metres = along(arm, *libsumo.vehicle.getPosition(id))
                rows.append((time, metres, libsumo.vehicle.getSpeed(id)))
    return tracks


def measure(tracks: list[Track], line: float) -> tuple[float, float]:
    """The discharge rate and the mean delay. `line` is in metres from the arms' starts."""
    delays, passings = [], collections.defaultdict(list)
    for arm, rows in tracks:
        times, metres, speeds = np.array(rows).T
        if metres[-1] < line + AFTER:
            raise SystemExit("the queues do not clear: lower the flow")
        start, passing, end = np.interp([line - BEFORE, line, line + AFTER], metres, times)
        delays.append(end - start - (BEFORE + AFTER) / LIMIT)
        passings[arm].append((passing, speeds[metres < line].min() < QUEUING))
    headways = []
    for each in passings.values():
        place = 0
        for (before, _), (time, has_queued) in itertools.pairwise(sorted(each)):
            place = 1 if time - before > 30 else place + 1
            if place >= 5 and has_queued:
                headways.append(time - before)
    return 3600 / np.mean(headways), float(np.mean(delays))


def compare(network: Path, flow: float, arguments: argparse.Namespace) -> None:
    ours = our_tracks(network, flow, arguments.seconds, arguments.seed)
    is_counted = [WARM_UP <= rows[0][0] < arguments.seconds for _, rows in ours]
    demand = 3600 * sum(is_counted) / (arguments.seconds - WARM_UP) / len(ARMS)
    line = lw.load_map(network).lane("wc_0").length
    discharge, delay = measure([*itertools.compress(ours, is_counted)], line)
    for step in arguments.steps:
        theirs = sumos_tracks(network, ours, step, arguments.seed)
        their_discharge, their_delay = measure([*itertools.compress(theirs, is_counted)], line)
        print(
            f"| {demand:.0f} | {step:g} s | {discharge:.0f} | {their_discharge:.0f} "
            f"| {discharge / their_discharge - 1:+.0%} | {delay:.1f} s | {their_delay:.1f} s "
            f"| {delay / their_delay - 1:+.0%} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--flows", nargs="+", type=float, default=[300, 450, 600], help="an arm")
    parser.add_argument("--steps", nargs="+", type=float, default=[1, 0.1], help="SUMO's")
    parser.add_argument("--seconds", type=float, default=1800, help="in which cars are counted")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Cars an hour an arm | SUMO's step | Discharge | SUMO's | | Delay | SUMO's | |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        network = build_network(Path(folder))
        for flow in arguments.flows:
            compare(network, flow, arguments)
