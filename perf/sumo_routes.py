"""How many seeded random routes a behavior finishes through `SumoHost`, alone on a SUMO network.

    python perf/sumo_routes.py city.net.xml other.net.xml.gz --routes 300

A route counts only if the vehicle arrives without leaving the road, being rerouted or being handed
back. It needs the extra `sumo`.
"""

import argparse
import collections
import random
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import libsumo
import sumolib

import lanewise as lw

LONGEST_STANDSTILL = 30.0  # s
LONGEST_TRIP = 1800.0  # s


class Result(NamedTuple):
    edges: tuple[str, ...]
    failure: str | None  # its kind
    detail: str
    seconds: float
    sumo_seconds: float  # that SUMO's driver had the vehicle, as for the last metres
    was_helped: bool  # SUMO's driver also stepped in on the way, as for a tight turnaround


def random_routes(network: Path, vehicle_class: str, seed: int) -> Iterator[tuple[str, ...]]:
    """The shortest ways between random edges, the first of which is long enough to start on."""
    net, generator = sumolib.net.readNet(str(network)), random.Random(seed)
    edges = [edge for edge in net.getEdges() if edge.allows(vehicle_class)]
    starts = [edge for edge in edges if edge.getLength() > 15]
    while True:
        start, end = generator.choice(starts), generator.choice(edges)
        if start is not end and (path := net.getShortestPath(start, end, vClass=vehicle_class)[0]):
            yield tuple(edge.getID() for edge in path)


def drive(host: lw.SumoHost, id: str, edges: tuple[str, ...]) -> Result:
    """Until the vehicle, which has been added, arrives or fails."""
    dt, vehicles = libsumo.simulation.getDeltaT(), libsumo.vehicle
    seconds = sumo_seconds = standing = 0.0
    failure, detail, drivers = None, "", ""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        while not failure:
            host.drive(dt)
            libsumo.simulationStep()
            if id in libsumo.simulation.getArrivedIDList():
                break
            seconds += dt
            if id not in vehicles.getIDList():
                failure = "not inserted" if seconds > LONGEST_STANDSTILL else None
                continue
            view = host.observe(id)
            standing = standing + dt if view.ego_state[4] < 0.1 else 0.0
            is_ours = host.controls(id)
            sumo_seconds += 0 if is_ours else dt
            drivers += "o" if is_ours else "s"
            detail = "on lane {!r} at ({:.1f}, {:.1f})".format(view.lane().id, *view.ego_state[1:3])
            if told := [str(each.message) for each in caught if repr(id) in str(each.message)]:
                failure = "rerouted" if "rerouted" in told[0] else "handed back"
                detail += f": {told[0]}"
            elif host.is_off_road(id):
                failure = "off the road"
            elif standing > LONGEST_STANDSTILL or seconds > LONGEST_TRIP:
                failure = "stuck"
    if failure:
        host.set_behavior(id, None)
        vehicles.remove(id)
    return Result(edges, failure, detail, seconds, sumo_seconds, "s" in drivers.strip("s"))


def results_on(network: Path, arguments: argparse.Namespace) -> Iterator[Result]:
    options = f"--step-length {arguments.step} --collision.action warn --no-warnings --no-step-log"
    # A wait at a light would count as being stuck.
    libsumo.start(["sumo", "-n", str(network), "--tls.all-off", *options.split()])
    libsumo.vehicletype.copy("DEFAULT_VEHTYPE", "ours")
    libsumo.vehicletype.setVehicleClass("ours", arguments.vehicle_class)
    with warnings.catch_warnings(action="ignore"):  # of what the map leaves out
        host = lw.SumoHost(libsumo)
    behavior = lw.load_behavior(arguments.behavior)
    routes = random_routes(network, arguments.vehicle_class, arguments.seed)
    for number, edges in zip(range(arguments.routes), routes, strict=False):
        id = f"route {number}"
        libsumo.route.add(id, edges)
        libsumo.vehicle.add(id, id, "ours", departLane="best")
        host.set_behavior(id, behavior)
        yield drive(host, id, edges)
    libsumo.close()


def report(network: Path, results: list[Result]) -> None:
    failures = collections.Counter(each.failure for each in results if each.failure)
    arrived = len(results) - failures.total()
    lent = sum(each.sumo_seconds for each in results) / sum(each.seconds for each in results)
    helped = sum(each.was_helped for each in results)
    print(
        f"{network.name}: {arrived} of {len(results)} arrive ({arrived / len(results):.1%}); "
        f"SUMO steps in on the way of {helped}, and drives {lent:.1%} of the time",
        *(f"{count} {failure}" for failure, count in failures.most_common()),
        sep="; ",
    )
    for number, (edges, failure, detail, *_) in enumerate(results):
        if failure:
            print(f"  route {number} from {edges[0]!r} to {edges[-1]!r}: {failure} {detail}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="+", type=Path)
    parser.add_argument("--routes", type=int, default=100, help="for each network")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--behavior", default="gap-merge")
    parser.add_argument("--vehicle-class", default="passenger")
    parser.add_argument("--step", type=float, default=0.2, help="SUMO's step length in seconds")
    arguments = parser.parse_args()
    for network in arguments.networks:
        report(network, list(results_on(network, arguments)))
