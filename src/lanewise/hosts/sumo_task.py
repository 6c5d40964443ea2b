"""Episodes in SUMO: of a user's configuration, or on an on-ramp of ours."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from lanewise.common.checks import InputError, MissingFile, check_known
from lanewise.common.extras import import_extra
from lanewise.fileio.reading import naming
from lanewise.hosts.contact import has_contact
from lanewise.hosts.host_scenario import HostScenario
from lanewise.hosts.sumo import SumoHost, files_of
from lanewise.hosts.sumo_roads import GOAL_LENGTH, Route
from lanewise.world.outcome import Outcome
from lanewise.world.view import View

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
        with contextlib.redirect_stdout(sys.stderr):  # it prints a warning beside some pyarrows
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
            inputs = files_of(sumo, *_INPUTS)
            self._has_ego, demand = _search_for_ego(inputs[1:])
            self.files = [inputs[0], *demand] if name != "onramp" else []
            self._await_ego(0)

    def reset(self, seed: int, own_driver: bool) -> tuple[SumoHost, str]:
        with self._sumo_errors():
            sumo = self._start(seed)
            self._ego = self._await_ego(seed)
            self._host = SumoHost(sumo, self._map)
            self._view = self._host.observe(self._ego)
            self._deadline = min(sumo.simulation.getTime() + TIME_LIMIT, self._end())
        return self._host, self._ego

    def step(self) -> Outcome | None:
        with self._sumo_errors():
            route = self._host.remaining_route(self._ego)
            self._sumo.simulationStep()
            return self._judge(route)

    def close(self) -> None:
        if self._is_running:
            self._is_running = False
            self._sumo.close()

    def _judge(self, route: Route) -> Outcome | None:
        """`route` is what was left of the ego's before the step."""
        simulation, host, ego = self._sumo.simulation, self._host, self._ego
        if ego in simulation.getStartingTeleportIDList() or not host.has_behavior(ego):
            return Outcome.TIMEOUT  # it would arrive, but not by its driver's doing
        if ego not in self._sumo.vehicle.getIDList():
            # SUMO also counts a vehicle as arrived that it has removed on the way.
            is_near_end = sum(map(self._length_of, route[1:-1])) < GOAL_LENGTH
            has_arrived = ego in simulation.getArrivedIDList() and is_near_end
            return Outcome.SUCCESS if has_arrived else Outcome.TIMEOUT
        before, self._view = self._view, host.observe(ego)
        if self._has_collided(before):
            return Outcome.COLLISION
        if host.is_off_road(ego):
            return Outcome.OFFROAD
        if len(route) <= 2 and self._metres_to_end_of(route[-1]) < GOAL_LENGTH:
            return Outcome.SUCCESS
        return Outcome.TIMEOUT if simulation.getTime() >= self._deadline else None

    def _has_collided(self, before: View) -> bool:
        """SUMO's word is not enough between vehicles: it counts any gap below their minimum one."""
        pairs = [{each.collider, each.victim} for each in self._sumo.simulation.getCollisions()]
        reported = {id for pair in pairs if self._ego in pair for id in pair - {self._ego}}
        if reported and reported.intersection(self._sumo.person.getIDList()):
            return True
        # SUMO's drivers do not steer, so in tight junctions they cut through each other's corners.
        may_count = bool(reported) or self._host.controls(self._ego)
        return may_count and has_contact(before, self._view)

    def _metres_to_end_of(self, edge: str) -> float:
        """Infinite unless the ego is on that one."""
        vehicles = self._sumo.vehicle
        if vehicles.getRoadID(self._ego) != edge:
            return np.inf
        return self._length_of(edge) - float(vehicles.getLanePosition(self._ego))

    def _length_of(self, edge: str) -> float:
        return float(self._sumo.lane.getLength(f"{edge}_0"))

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


def _search_for_ego(files: list[Path]) -> tuple[bool, list[Path]]:
    """Whether these or the files that they include name the ego, and a list of them all."""
    has_ego, found = False, [*files]
    for file in found:
        with naming(file):
            for each in _elements(file, ["vehicle", "trip", "include"]):
                if each.name != "include":
                    has_ego |= each.id == EGO
                elif (included := (file.parent / each.href).resolve()) not in found:
                    found.append(included)
    return has_ego, found


def _elements(file: Path, tags: list[str]) -> Iterator[Any]:
    """One at a time, since a city's demand may be too large to hold. The file may be gzipped."""
    sumolib = import_extra("sumolib", "sumo")
    try:
        with sumolib.miscutils.openz(str(file), "rb") as stream:
            yield from sumolib.xml.parse(stream, tags)
    except (ElementTree.ParseError, EOFError) as error:
        raise InputError(f"not well-formed XML: {error}") from None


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
