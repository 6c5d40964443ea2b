"""The commands that repeat a part of a benchmark."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise.benchmark.job import TIMEOUT, Job
from lanewise.scenarios.builtin import SCENARIOS
from lanewise.scenarios.making import ScenarioChoice
from lanewise.scenarios.scenario import Scenario


class Commands:
    """A scenario that no word names is saved as a file in `folder`."""

    def __init__(
        self,
        job: Job,
        scenarios: Mapping[str, ScenarioChoice],
        metrics: Mapping[str, Any],
        folder: Path,
    ) -> None:
        self._job, self._folder = job, folder
        self._scenarios = {
            label: self._word_for(label, choice, number)
            for number, (label, choice) in enumerate(scenarios.items(), 1)
        }
        self._options = [] if job.timeout == TIMEOUT else ["--timeout", f"{job.timeout:g}"]
        self._options += ["--host", job.host] if job.host else []
        for key, value in job.rss.model_dump(exclude_defaults=True).items():
            self._options += ["--rss", f"{key}={value}"]
        for name, choice in metrics.items():
            self._options += ["--metric", f"{name}={choice}"] if isinstance(choice, str) else []

    def of_row(self, scenario: str | None, behavior: str, seeds: range | None = None) -> str:
        """Of all scenarios if there is none."""
        names = self._scenarios.values() if scenario is None else [self._scenarios[scenario]]
        scenarios = [word for name in names for word in ("--scenario", name)]
        seeds = seeds or self._job.seeds
        more = ["--episodes", len(seeds), "--seed", seeds.start, *self._options]
        return self._command(
            ["benchmark", *scenarios], behavior, [*more, "--out", self._folder / "again"]
        )

    def of_episode(self, scenario: str, behavior: str, seed: int) -> str:
        if self._job.host:
            return self.of_row(scenario, behavior, range(seed, seed + 1))
        more = ["--seed", seed, "--video", "episode.gif"]
        return self._command(["drive", self._scenarios[scenario]], behavior, more)

    def _command(self, start: list[str], behavior: str, more: list[Any]) -> str:
        """Empty for an object of the user's, which no command can name."""
        text = self._job.entrants[behavior].text
        return shlex.join(["lanewise", *start, "--behavior", text, *map(str, more)]) if text else ""

    def _word_for(self, label: str, choice: ScenarioChoice, number: int) -> str:
        if isinstance(choice, str | os.PathLike):
            return os.fspath(choice)
        scenario = self._job.scenarios[label]
        assert isinstance(scenario, Scenario)
        if scenario.name in SCENARIOS and not scenario.model_dump(exclude_defaults=True):
            return scenario.name
        path = self._folder / "scenarios" / f"{number}.json"
        scenario.save(path)
        return str(path)
