"""The processor time of `SumoHost.drive` for each driven vehicle, beside another lanewise's.

    python perf/sumo_drive.py cologne8.sumocfg --other /path/to/other/venv/bin/python

Each interpreter runs the same simulation in a process of its own, and they take turns. Vehicles
are handed to the behavior as they come, up to `--vehicles`. Over TraCI, the time that SUMO's own
process takes to answer is not counted. It needs the extra `sumo`.
"""

import argparse
import contextlib
import importlib
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

from pairs import rate_of, ratio_of

DT = 0.2  # s
STEPS = 25  # in a turn
READY = "steps per second:"  # tells our lines from SUMO's


def turns(arguments: argparse.Namespace, client: str) -> Iterator[str]:
    """For each, the vehicle steps per second of processor time, and the mean number driven."""
    import sumo

    import lanewise as lw

    simulator, program = importlib.import_module(client), Path(sumo.SUMO_HOME, "bin", "sumo")
    options = f"--step-length {DT} --scale {arguments.scale} --collision.action warn --no-warnings"
    simulator.start([str(program), "-c", arguments.config, "--no-step-log", *options.split()])
    with contextlib.closing(simulator):
        while simulator.vehicle.getIDCount() < arguments.vehicles:
            if not simulator.simulation.getMinExpectedNumber():
                sys.exit(f"there are never {arguments.vehicles} vehicles: raise --scale")
            simulator.simulationStep()
        host, behavior = lw.SumoHost(simulator), lw.load_behavior(arguments.behavior)
        tried, plans = set(), {}
        while True:
            seconds = driven = 0
            for _ in range(STEPS):
                fresh = [id for id in simulator.vehicle.getIDList() if id not in tried]
                for id in fresh[: arguments.vehicles - len(plans)]:
                    host.set_behavior(id, behavior)
                    tried.add(id)
                start = time.process_time()
                plans = host.drive(DT)
                seconds += time.process_time() - start
                driven += len(plans)
                simulator.simulationStep()
            yield f"{driven / seconds} {driven / STEPS}"


def serve(arguments: argparse.Namespace) -> None:
    """Take a turn for each line of input."""
    warnings.simplefilter("ignore")
    with contextlib.closing(turns(arguments, arguments.serve)) as figures:
        for _ in sys.stdin:
            print(READY, next(figures), flush=True)


def take_turn(process: subprocess.Popen[str]) -> tuple[float, float]:
    print(file=process.stdin, flush=True)
    line = next((line for line in process.stdout if line.startswith(READY)), None)
    rate, driven = (line or sys.exit(f"{process.args[0]} has failed")).removeprefix(READY).split()
    return float(rate), float(driven)


def compare(arguments: argparse.Namespace, client: str) -> None:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    words = [__file__, *sys.argv[1:], "--serve", client]
    with (
        subprocess.Popen([sys.executable, *words], **pipes) as this,
        subprocess.Popen([arguments.other, *words], **pipes) as other,
    ):
        processes = {"this": this, "other": other}
        _, *timed = (  # after a round to warm up
            {name: take_turn(process) for name, process in processes.items()}
            for _ in range(arguments.rounds + 1)
        )
    rates, counts = ([{k: v[part] for k, v in each.items()} for each in timed] for part in (0, 1))
    costs = (
        f"{name}: {1e6 / rate_of(rates, name):.0f} µs for each of {rate_of(counts, name):.0f}"
        for name in processes
    )
    print(client, *costs, f"this is faster by {ratio_of(rates, 'this', 'other')}", sep=" | ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="a .sumocfg file")
    parser.add_argument("--other", required=True, help="an interpreter with another lanewise")
    parser.add_argument("--behavior", default="gap-merge")
    parser.add_argument("--vehicles", type=int, default=50)
    parser.add_argument("--scale", type=float, default=1.5, help="of the demand, to have as many")
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--clients", nargs="+", default=["libsumo", "traci"])
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(arguments)
    else:
        for client in arguments.clients:
            compare(arguments, client)
