"""Episodes of BARK-ML, which run in its own interpreter with our plug-in as the ego's behavior."""

import contextlib
import json
import os
import subprocess
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError, check_known
from lanewise.hosts.host_scenario import HostScenario
from lanewise.hosts.protocol import PlanRequest, RemoteHost, Server, greeting, send
from lanewise.world.outcome import Outcome

INTERPRETER = "LANEWISE_BARK_PYTHON"
PLUG_IN = Path(__file__).with_name("bark") / "lanewise_bark.py"
_USUAL_INTERPRETER = Path(".venv-bark/bin/python")
_TASKS = ("merging-v0", "merging-medium-v0")


class BarkScenario(HostScenario):
    """BARK runs each step by itself, and waits in a request for our reply."""

    def __init__(self, name: str) -> None:
        check_known("task of BARK-ML", name, _TASKS)
        super().__init__(name)
        self._server = Server(None)
        self._is_waiting = False  # for the next episode
        self._start()

    def reset(self, seed: int, own_driver: bool) -> tuple[RemoteHost, Any]:
        if not self._is_waiting:  # an episode broke off
            self._end()
            self._start()
        self._is_waiting = False
        self._server.answer({"type": "reset"})
        self._reply({"seed": seed, "own_driver": own_driver})
        self._read_step()
        self._host = self._server.host
        [ego] = self._host.goals
        return self._host, ego

    def step(self) -> Outcome | None:
        plans = [each.tolist() for each in self._host.trajectories.values()]
        self._reply({"trajectories": plans} if plans else {})
        outcome = self._read_step()
        if self._server.host is not self._host:
            raise InputError("BARK changed its road, or turned its clock back, within an episode")
        if outcome:
            self._reply({})
            self._await_next()
        return outcome

    def _read_step(self) -> Outcome | None:
        """Show the host the next request to plan or to look."""
        _, fields = next(self._requests())
        outcome = fields.pop("outcome", None)
        self._server.update_host(PlanRequest(**fields))
        return Outcome(outcome) if outcome else None

    def _start(self) -> None:
        python = os.environ.get(INTERPRETER) or _USUAL_INTERPRETER
        command = [python, PLUG_IN.with_name("episodes.py"), self.name]
        # Whatever leads to our packages would lead that interpreter astray.
        variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        try:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=variables)
        except OSError as error:
            raise InputError(
                f"{python}: {error.strerror}. Name BARK's interpreter in {INTERPRETER}; "
                "`make bark` builds one"
            ) from None
        self._end = weakref.finalize(self, _end, self._process)
        self._reply(greeting())
        self.dt = next(self._requests())[1]["dt"]
        self._reply({})
        self._await_next()

    def _await_next(self) -> None:
        next(self._requests())
        self._is_waiting = True

    def _requests(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """But for those about the map and resetting, which are answered here."""
        assert self._process.stdout
        for line in self._process.stdout:
            request = json.loads(line)
            if request["type"] in ("map", "reset"):
                self._reply(self._server.answer(request))
            else:
                yield request.pop("type"), request
        raise InputError(f"BARK's interpreter ended with status {self._process.wait()}")

    def _reply(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # the next read says so
            send(self._process.stdin, message)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(BrokenPipeError), process:
        process.kill()
