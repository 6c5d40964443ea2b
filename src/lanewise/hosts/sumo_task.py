"""Episodes in SUMO: of a user's configuration, or on an on-ramp of ours."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lanewise.common.checks import InputError, MissingFile, check_known
from lanewise.common.extras import import_extra
from lanewise.hosts.sumo import GOAL_LENGTH, SumoHost, way_left
from lanewise.hosts.tasks import HostTask, Moment
from lanewise.world.outcome import Outcome
from lanewise.world.world import Planner

EGO = "ego"
LONGEST_WAIT = 600.0  # s for the ego to depart
TIME_LIMIT = 600.0  # s from then on, unless the configuration ends earlier
_WARM_UP = (10.0, 120.0)  # s, after which the next car to depart is the ego, if none is so named
_INPUTS = ("net-file", "route-files", "additional-files")
_ONRAMP = Path(__file__).with_name("onramp")
# Whatever else is configured, stays. With its usual action, SUMO would overlook our collisions.
_OPTIONS = ["--collision.action", "warn", "--collision.check-junctions", "--no-warnings"]
_OPTIONS += ["--no-step-log", "--duration-log.disable", "--random", "false"]
_OPTIONS += ["--output-prefix", "lanewise-"]  # so that a user's results are not overwritten


class SumoTask(HostTask):
    host = "sumo"

    def __init__(self, name: str) -> None:
        self._sumo = import_extra("libsumo", "sumo")
        if Path(name).suffix.lower() == ".sumocfg":
            if not Path(name).is_file():
                raise MissingFile(f"{name}: there is no such file")
            super().__init__(str(Path(name).resolve()))
            self._arguments = ["--configuration-file", self.name]
        else:
            check_known("task of SUMO, or .sumocfg file,", name, ["onramp"])
            super().__init__(name)
            self._folder = tempfile.mkdtemp(prefix="lanewise-")
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            self._arguments = onramp_arguments(Path(self._folder))
        with self._simulation(0) as sumo:
            self.map, self.dt = SumoHost(sumo).map, sumo.simulation.getDeltaT()
            listed = ",".join(map(sumo.simulation.getOption, _INPUTS)).split(",")
            inputs = [Path(each.strip()) for each in listed if each]
            self.files = frozenset([Path(self.name), *inputs] if name != "onramp" else [])
            self._has_ego = any(map(_names_ego, inputs[1:]))
            self._await_ego(0)

    def episode(self, behavior: Planner | None, seed: int) -> Generator[Moment]:
        with self._simulation(seed) as sumo:
            ego = self._await_ego(seed)
            host = SumoHost(sumo, self.map)
            host.set_behavior(ego, behavior)
            end = min(sumo.simulation.getTime() + TIME_LIMIT, self._end())
            outcome = None
            while outcome is None:
                moment = host._moment(ego, self.dt)
                yield moment
                route = host._route_of(ego)
                sumo.simulationStep()
                if ego not in sumo.vehicle.getIDList():  # SUMO's own driver can arrive, or teleport
                    has_arrived = ego in sumo.simulation.getArrivedIDList() and len(route) <= 2
                    yield Moment(
                        moment.view, outcome=Outcome.SUCCESS if has_arrived else Outcome.TIMEOUT
                    )
                    return
                outcome = self._judge(ego, route, end)
            yield Moment(host.observe(ego), outcome=outcome)

    def _judge(self, ego: str, route: tuple[str, ...], end: float) -> Outcome | None:
        """`route` is what was left of it before the step."""
        simulation, vehicles = self._sumo.simulation, self._sumo.vehicle
        if ego in simulation.getCollidingVehiclesIDList():
            return Outcome.COLLISION
        if not vehicles.getLaneID(ego):
            return Outcome.OFFROAD
        if len(route) <= 2 and way_left(self._sumo, ego, route[-1]) < GOAL_LENGTH:
            return Outcome.SUCCESS
        return Outcome.TIMEOUT if simulation.getTime() >= end else None

    def _end(self) -> float:
        end = float(self._sumo.simulation.getEndTime())
        return end if end >= 0 else np.inf

    def _await_ego(self, seed: int) -> str:
        """Its id, once it has departed."""
        sumo, generator = self._sumo, np.random.default_rng(seed)
        earliest, early = sumo.simulation.getTime() + generator.uniform(*_WARM_UP), []
        for id in self._departures():
            if id == EGO or sumo.simulation.getTime() >= earliest:
                return id
            early.append(id)
        if not early:
            raise InputError(
                f"{self.name}: no car departs within {LONGEST_WAIT:g} s. Give the vehicle to drive "
                f"the id {EGO!r}, and let it depart in that time"
            )
        chosen = generator.choice(early)
        sumo.load(self._options(seed))
        return next(id for id in self._departures() if id == chosen)

    def _departures(self) -> Iterator[str]:
        """Of the vehicles that may be the ego, as the simulation goes on."""
        simulation, vehicles = self._sumo.simulation, self._sumo.vehicle
        end = min(simulation.getTime() + LONGEST_WAIT, self._end())
        while simulation.getTime() < end:
            self._sumo.simulationStep()
            for id in simulation.getDepartedIDList():
                if id == EGO if self._has_ego else vehicles.getVehicleClass(id) == "passenger":
                    yield id

    def _options(self, seed: int) -> list[str]:
        return [*self._arguments, *_OPTIONS, "--seed", str(seed % 2**31)]

    @contextlib.contextmanager
    def _simulation(self, seed: int) -> Iterator[Any]:
        sumo = self._sumo
        if sumo.isLoaded():
            raise InputError("libsumo holds one simulation in a process: close yours first")
        try:
            sumo.start(["sumo", *self._options(seed)])
            yield sumo
        except (sumo.TraCIException, sumo.FatalTraCIError) as error:
            raise InputError(f"{self.name}: SUMO says: {error}") from None
        finally:
            sumo.close()


def _names_ego(file: Path) -> bool:
    vehicles = import_extra("sumolib", "sumo").xml.parse(str(file), ["vehicle", "trip"])
    return any(each.id == EGO for each in vehicles)


def onramp_arguments(folder: Path) -> list[str]:
    """Build our network in `folder`. SUMO_HOME is no guide: libsumo points it at data alone."""
    home = Path(import_extra("sumo", "sumo").__file__).parent
    network = folder / "onramp.net.xml"
    parts = {"node": "nodes", "edge": "edges", "connection": "connections"}
    inputs = [f"--{kind}-files={_ONRAMP / name}.xml" for kind, name in parts.items()]
    subprocess.run(
        [
            home / "bin" / "netconvert",
            *inputs,
            "--output-file",
            network,
            "--xml-validation",
            "never",
        ],
        env=os.environ | {"SUMO_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    routes = _ONRAMP / "routes.xml"
    return ["-n", str(network), "-r", str(routes), "--step-length", "0.2", "--end", "120"]
