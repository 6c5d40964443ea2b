"""Episodes of BARK-ML, which run in its own interpreter with our plug-in as the ego's behavior."""

import contextlib
import json
import os
import subprocess
import weakref
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError, check_known
from lanewise.hosts.protocol import PlanRequest, Server, greeting, send
from lanewise.hosts.tasks import HostTask, Moment
from lanewise.world.outcome import Outcome
from lanewise.world.world import Planner

INTERPRETER = "LANEWISE_BARK_PYTHON"
PLUG_IN = Path(__file__).with_name("bark") / "lanewise_bark.py"
_USUAL_INTERPRETER = Path(".venv-bark/bin/python")
_TASKS = ("merging-v0", "merging-medium-v0")


class BarkTask(HostTask):
    host = "bark"

    def __init__(self, name: str) -> None:
        check_known("task of BARK-ML", name, _TASKS)
        super().__init__(name)
        self._server = Server(None)
        self._is_waiting = False  # for the next episode
        self._start()
        self.map = self._server.host.map

    def episode(self, behavior: Planner | None, seed: int) -> Generator[Moment]:
        if not self._is_waiting:  # an episode broke off
            self._end()
            self._start()
        self._is_waiting, self._server.behavior = False, behavior
        self._server.answer({"type": "reset"})
        self._reply({"seed": seed, "own_driver": behavior is None})
        for kind, fields in self._requests():
            outcome = fields.pop("outcome", None)
            self._server.take_in(request := PlanRequest(**fields))
            host, [ego] = self._server.host, request.drive
            if kind == "plan":
                moment = host._moment(ego.id, self.dt)
                assert moment.plan is not None
                self._reply({"trajectories": [moment.plan.tolist()]})
            else:
                moment = Moment(host.observe(ego.id), outcome=outcome and Outcome(outcome))
                self._reply({})
            if outcome:
                self._await_next()
            yield moment
            if outcome:
                return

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
