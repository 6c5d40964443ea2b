"""Episodes in SUMO: of a user's configuration, or on an on-ramp of ours."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lanewise.common.checks import InputError, MissingFile, check_known
from lanewise.common.extras import import_extra
from lanewise.hosts.host_scenario import HostScenario
from lanewise.hosts.sumo import GOAL_LENGTH, SumoHost, distance_to_edge_end
from lanewise.world.outcome import Outcome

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


class SumoScenario(HostScenario):
    """Its name is "onramp", or the path of a .sumocfg file."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._is_running = False
        self._sumo = import_extra("libsumo", "sumo")
        if Path(name).suffix.lower() == ".sumocfg":
            if not Path(name).is_file():
                raise MissingFile(f"{name}: there is no such file")
            self._arguments = ["--configuration-file", self.name]
        else:
            check_known("task of SUMO, or .sumocfg file,", name, ["onramp"])
            self._folder = tempfile.mkdtemp(prefix="lanewise-")
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            self._arguments = onramp_arguments(Path(self._folder))
        with contextlib.closing(self), self._sumo_errors():
            sumo = self._start(0)
            self._map, self.dt = SumoHost(sumo).map, sumo.simulation.getDeltaT()
            listed = ",".join(map(sumo.simulation.getOption, _INPUTS)).split(",")
            inputs = [Path(each.strip()) for each in listed if each]
            self.files = inputs if name != "onramp" else []
            self._has_ego = any(map(_names_ego, inputs[1:]))
            self._await_ego(0)

    def reset(self, seed: int, own_driver: bool) -> tuple[SumoHost, str]:
        with self._sumo_errors():
            sumo = self._start(seed)
            self._ego = self._await_ego(seed)
            self._host = SumoHost(sumo, self._map)
            self._deadline = min(sumo.simulation.getTime() + TIME_LIMIT, self._end())
        return self._host, self._ego

    def step(self) -> Outcome | None:
        sumo, ego = self._sumo, self._ego
        with self._sumo_errors():
            route = self._host.remaining_route(ego)
            sumo.simulationStep()
            if ego in sumo.vehicle.getIDList():
                return self._judge(ego, route, self._deadline)
            # SUMO's own driver can arrive, or teleport.
            has_arrived = ego in sumo.simulation.getArrivedIDList() and len(route) <= 2
            return Outcome.SUCCESS if has_arrived else Outcome.TIMEOUT

    def close(self) -> None:
        if self._is_running:
            self._is_running = False
            self._sumo.close()

    def _judge(self, ego: str, route: tuple[str, ...], end: float) -> Outcome | None:
        """`route` is what was left of it before the step."""
        simulation, vehicles = self._sumo.simulation, self._sumo.vehicle
        if ego in simulation.getCollidingVehiclesIDList():
            return Outcome.COLLISION
        if not vehicles.getLaneID(ego):
            return Outcome.OFFROAD
        if len(route) <= 2 and distance_to_edge_end(self._sumo, ego, route[-1]) < GOAL_LENGTH:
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

    def _start(self, seed: int) -> Any:
        if self._sumo.isLoaded():
            raise InputError("libsumo holds one simulation in a process: close yours first")
        self._is_running = True
        self._sumo.start(["sumo", *self._options(seed)])
        return self._sumo

    @contextlib.contextmanager
    def _sumo_errors(self) -> Iterator[None]:
        try:
            yield
        except (self._sumo.TraCIException, self._sumo.FatalTraCIError) as error:
            raise InputError(f"{self.name}: SUMO says: {error}") from None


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
