"""A behavior as every fourth car of SUMO's cities, beside SUMO's own drivers in the same cars.

    python perf/sumo_cities.py --cities cologne1 ingolstadt1 --window 300 --incidents

The cities are the folders in $LANEWISE_DATA/sumo. Of the passenger cars that are due to depart
within the window, every fourth is handed over, and the simulation goes on until they have arrived
or the grace time is up. Every figure comes from SUMO. It needs the extra `sumo`.

    arrive      the share of those cars that reach the end of their route, without a teleport
    collisions  that SUMO reports, also in junctions and with persons, and whoever is to blame
    red         lines that a front bumper passes in a step for which its link shows red
    hard        spells of braking harder than 4.5 m/s², for each 2 km
    time        from departure to arrival, over SUMO's drivers', for the cars that arrive in both
"""

import argparse
import collections
import contextlib
import dataclasses
import math
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import libsumo
import sumolib

import lanewise as lw

HARD_BRAKING = 4.5 + 1e-3  # m/s²; SUMO's own drivers often brake at just 4.5
NEW_SPELL = 1.0  # s without hard braking, or without contact, after which it counts again
HISTORY = 4.0  # s before an incident that its listing shows
RED = "ru"

vehicles, simulation = libsumo.vehicle, libsumo.simulation


class Moment(NamedTuple):
    time: float
    lane: str
    position: float  # m along the lane
    speed: float
    point: tuple[float, float]

    def __str__(self) -> str:
        return f"{self.lane or 'off the lanes'} at {self.position:.1f} m, {self.speed:.1f} m/s"


class Incident(NamedTuple):
    kind: str
    car: str
    moment: Moment
    detail: str
    histories: dict[str, list[Moment]]


@dataclasses.dataclass
class Car:
    departed: float
    destination: str
    metres: float = 0.0
    seconds: float | None = None  # that its trip took, once it has arrived
    was_teleported: bool = False
    braked_hard: float = -math.inf  # s, the last time
    approach: Moment | None = None  # the last moment on an edge


class Judge:
    """Follows the chosen cars through a running simulation."""

    def __init__(self, keeps_histories: bool) -> None:
        self.cars: dict[str, Car] = {}
        self.incidents: list[Incident] = []
        self.on_road: dict[str, Moment] = {}
        self._keeps_histories = keeps_histories
        self._histories: dict[str, collections.deque[Moment]] = collections.defaultdict(
            lambda: collections.deque(maxlen=round(HISTORY / simulation.getDeltaT()) + 1)
        )
        self._contacts: dict[frozenset[str], float] = {}

    def add(self, id: str) -> None:
        self.cars[id] = Car(simulation.getTime(), vehicles.getRoute(id)[-1])
        self.on_road[id] = moment_of(vehicles, id)

    def look(self) -> None:
        """After each step."""
        if self._keeps_histories:
            for domain, prefix in ((vehicles, ""), (libsumo.person, "person ")):
                for id in domain.getIDList():
                    self._histories[prefix + id].append(moment_of(domain, id))
        for id in self.on_road.keys() & simulation.getStartingTeleportIDList():
            self.cars[id].was_teleported = True
            self.note("teleport", id)
        for collision in simulation.getCollisions():
            self._judge_contact(collision)
        for id in self.on_road.keys() & simulation.getArrivedIDList():
            self._judge_arrival(id, self.cars[id])
            del self.on_road[id]
        for id in self.on_road.keys() & vehicles.getIDList():
            before, self.on_road[id] = self.on_road[id], moment_of(vehicles, id)
            if self.on_road[id].time - before.time < 1.5 * simulation.getDeltaT():
                self._judge_step(id, self.cars[id], before, self.on_road[id])

    def note(self, kind: str, id: str, detail: str = "", other: str | None = None) -> None:
        histories = {each: [*self._histories.get(each, ())] for each in (id, other) if each}
        self.incidents.append(Incident(kind, id, self.on_road[id], detail, histories))

    def _judge_contact(self, collision: libsumo.TraCICollision) -> None:
        pair = collision.collider, collision.victim
        is_person = collision.type in (
            "sharedLane",
            "crossing",
            "walkingarea",
            "junctionPedestrian",
        )
        names = pair[0], f"person {pair[1]}" if is_person else pair[1]
        last, now = self._contacts.get(frozenset(names), -math.inf), simulation.getTime()
        self._contacts[frozenset(names)] = now
        for id, other in (names, names[::-1]):
            if id in self.on_road and now - last > NEW_SPELL:
                role = "runs into" if id == collision.collider else "is hit by"
                self.note("collision", id, f"{role} {other} ({collision.type})", other)

    def _judge_arrival(self, id: str, car: Car) -> None:
        """SUMO also counts a vehicle as arrived that it has removed on the way."""
        end = libsumo.lane.getShape(f"{car.destination}_0")
        is_near = sumolib.geomhelper.distancePointToPolygon(self.on_road[id].point, end) < 50
        if not is_near:
            self.note("removed", id)
        elif not car.was_teleported:
            car.seconds = simulation.getTime() - car.departed

    def _judge_step(self, id: str, car: Car, before: Moment, now: Moment) -> None:
        car.metres += now.speed * (now.time - before.time)
        if (braking := (before.speed - now.speed) / (now.time - before.time)) > HARD_BRAKING:
            if now.time - car.braked_hard > NEW_SPELL:
                leader, _ = vehicles.getLeader(id, 30) or (None, 0)
                self.note("hard braking", id, f"at {braking:.1f} m/s²", leader)
            car.braked_hard = now.time
        if before.lane and before.lane[0] != ":":
            car.approach = before
        if car.approach and now.lane and edge_of(now.lane) != edge_of(car.approach.lane):
            states = link_states(car.approach.lane, now.lane)
            if states and all(state in RED for state in states):
                self.note("red light", id, f"from {car.approach.lane}")
            car.approach = None


def moment_of(domain: type, id: str) -> Moment:
    place = domain.getLaneID(id), domain.getLanePosition(id)
    return Moment(simulation.getTime(), *place, domain.getSpeed(id), domain.getPosition(id))


def edge_of(lane: str) -> str:
    return lane.rpartition("_")[0]


def link_states(source: str, reached: str) -> list[str]:
    """Those of the links from one lane's edge that lead to another lane's, within two junctions."""

    def ways(lane: str, junctions: int) -> Iterator[str]:
        for target, _, _, _, inside, state, *_ in libsumo.lane.getLinks(lane):
            edges = {edge_of(target)}
            while inside:
                edges.add(edge_of(inside))
                inside = libsumo.lane.getLinks(inside)[0][4]
            if edge_of(reached) in edges:
                yield state
            elif junctions > 1 and libsumo.lane.getLength(target) < 20:  # passed within a step
                yield from (state if state in RED else each for each in ways(target, junctions - 1))

    lanes = [f"{edge_of(source)}_{k}" for k in range(libsumo.edge.getLaneNumber(edge_of(source)))]
    for junctions in (1, 2):
        if states := [*ways(source, junctions)] or [
            x for each in lanes for x in ways(each, junctions)
        ]:
            return states
    return []


@contextlib.contextmanager
def running(config: Path, arguments: argparse.Namespace) -> Iterator[None]:
    options = f"--step-length {arguments.step} --seed {arguments.seed} --end -1 --no-step-log"
    options += " --collision.action warn --collision.check-junctions --collision.mingap-factor 0"
    options += " --intermodal-collision.action warn --no-warnings --duration-log.disable"
    with tempfile.TemporaryDirectory() as folder:
        outputs = [
            f"--{each}={folder}/{each}" for each in ("tripinfo-output", "stop-output", "log")
        ]
        libsumo.start(["sumo", "-c", str(config), *options.split(), *outputs])
        with contextlib.closing(libsumo):
            yield


def run(
    config: Path, arguments: argparse.Namespace, behavior: str | None, chosen: set[str] | None
) -> Judge:
    """Without `chosen`, it picks every fourth car as they depart."""
    with running(config, arguments), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        judge, host = Judge(arguments.incidents), behavior and lw.SumoHost(libsumo)
        is_chosen = chosen.__contains__ if chosen else every_fourth_car(arguments.window)
        driver, end = (
            behavior and lw.load_behavior(behavior),
            simulation.getTime() + arguments.window,
        )
        while simulation.getTime() < end + arguments.grace:
            is_waiting = chosen and len(judge.cars) < len(chosen)
            if simulation.getTime() >= end and not (judge.on_road or is_waiting):
                break
            if host:
                host.drive(arguments.step)
            libsumo.simulationStep()
            judge.look()
            for id in filter(is_chosen, simulation.getDepartedIDList()):
                judge.add(id)
                if host:
                    host.set_behavior(id, driver)
            while caught:
                text = str(caught.pop().message)
                for id in (id for id in judge.on_road if repr(id) in text):
                    judge.note("warning", id, text)
        for id in judge.on_road:
            judge.note("not arrived", id)
    return judge


def every_fourth_car(window: float) -> Callable[[str], bool]:
    end, count = simulation.getTime() + window, 0

    def is_chosen(id: str) -> bool:
        nonlocal count
        if simulation.getTime() >= end or vehicles.getVehicleClass(id) != "passenger":
            return False
        count += 1
        return count % 4 == 0

    return is_chosen


def report(city: str, ours: Judge, theirs: Judge) -> bool:
    """Prints a row for each driver, and tells whether ours meets the target."""
    both = [id for id, car in ours.cars.items() if car.seconds and theirs.cars[id].seconds]
    usual, rows = sum(theirs.cars[id].seconds for id in both), []
    for name, judge in (("ours", ours), ("SUMO's", theirs)):
        counts = collections.Counter(each.kind for each in judge.incidents)
        arrived = sum(bool(car.seconds) for car in judge.cars.values()) / len(theirs.cars)
        km = sum(car.metres for car in judge.cars.values()) / 1000
        hard = 2 * counts["hard braking"] / km
        time = sum(judge.cars[id].seconds for id in both) / usual if both else math.inf
        rows.append(
            (arrived, collisions := counts["collision"], red := counts["red light"], hard, time)
        )
        print(
            f"| {city} | {name} | {len(theirs.cars)} | {km:.0f} | {arrived:.1%} | {collisions} "
            f"| {red} | {hard:.2f} | {time:.2f} |",
            flush=True,
        )
    (arrived, collisions, red, hard, time), (_, their_collisions, *_) = rows
    return (
        arrived >= 0.97
        and collisions <= their_collisions
        and not red
        and hard <= 1
        and time <= 1.25
    )


def list_incidents(judge: Judge) -> None:
    for kind, car, moment, detail, histories in judge.incidents:
        x, y = moment.point
        print(f"{moment.time:.1f} s: {kind}: {car} {detail}, on {moment} ({x:.1f}, {y:.1f})")
        for name, history in histories.items():
            stride = max(len(history) // 4, 1)
            moments = (
                f"{each.time - moment.time:+.1f} s {each}" for each in history[::-stride][::-1]
            )
            print(f"    {name}:", "; ".join(moments))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--cities", nargs="+", help="all by default")
    parser.add_argument("--behavior", default="careful")
    parser.add_argument("--seed", type=int, default=42, help="SUMO's")
    parser.add_argument("--step", type=float, default=0.2, help="SUMO's step length in seconds")
    parser.add_argument("--window", type=float, default=3600, help="seconds from the beginning")
    parser.add_argument("--grace", type=float, default=900, help="seconds after the window")
    parser.add_argument("--incidents", action="store_true", help="list ours, with what led to each")
    arguments = parser.parse_args()
    folder = Path(os.environ.get("LANEWISE_DATA") or sys.exit("set LANEWISE_DATA"), "sumo")
    print(
        "| City | Drivers | Cars | km | Arrive | Collisions | Red | Hard | Time |\n"
        + "|---" * 9
        + "|"
    )
    missed = []
    for city in arguments.cities or sorted(each.name for each in folder.iterdir()):
        config = next((folder / city).glob("*.sumocfg"), None) or sys.exit(f"no city {city!r}")
        theirs = run(config, arguments, None, None)
        if not theirs.cars:
            sys.exit(f"{city}: fewer than four cars depart within the window")
        ours = run(config, arguments, arguments.behavior, {*theirs.cars})
        missed += [] if report(city, ours, theirs) else [city]
        if arguments.incidents:
            list_incidents(ours)
    sys.exit(f"The target is missed in {', '.join(missed)}." if missed else None)
