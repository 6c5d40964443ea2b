"""The commands that repeat a part of a benchmark."""

import contextlib
import os
import shlex
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise.benchmark.job import TIMEOUT, Job
from lanewise.common.checks import InputError
from lanewise.fileio.files import PathLike
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.scenarios.making import ScenarioChoice, make_scenario
from lanewise.scenarios.scenario import Scenario


class RepeatCommands:
    """Writes the commands. A scenario that no name or file stands for is saved in `folder`."""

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
        self._options += ["--host", job.host.host_label] if job.host else []
        for key, value in job.rss.model_dump(exclude_defaults=True).items():
            self._options += ["--rss", f"{key}={value}"]
        for name, choice in metrics.items():
            self._options += ["--metric", f"{name}={choice}"] if isinstance(choice, str) else []

    def of_row(self, scenario: str | None, behavior: str, seeds: range | None = None) -> str:
        """The benchmark of one behavior in one scenario, or in all if that is None."""
        names = self._scenarios.values() if scenario is None else [self._scenarios[scenario]]
        scenarios = [word for name in names for word in ("--scenario", name)]
        seeds = seeds or self._job.seeds
        more = ["--episodes", len(seeds), "--seed", seeds.start, *self._options]
        return self._command(
            ["benchmark", *scenarios], behavior, [*more, "--out", self._folder / "again"]
        )

    def of_episode(self, scenario: str, behavior: str, seed: int) -> str:
        """The command that shows one episode. Of a scene set, it names that scene alone."""
        if self._job.host:
            return self.of_row(scenario, behavior, range(seed, seed + 1))
        is_set = self._job.is_scene_set(scenario)
        word = self._word_for_scene(scenario, seed) if is_set else self._scenarios[scenario]
        more = ["--seed", seed, "--video", "episode.gif"]
        return self._command(["drive", word], behavior, more)

    def _command(self, start: list[str], behavior: str, more: list[Any]) -> str:
        """Empty for an object of the user's, which no command can name."""
        if self._job.host and not isinstance(self._job.host.host, str):
            return ""
        text = self._job.behaviors[behavior].text
        return shlex.join(["lanewise", *start, "--behavior", text, *map(str, more)]) if text else ""

    def _word_for(self, label: str, choice: ScenarioChoice, number: int) -> str:
        if isinstance(choice, str | os.PathLike):
            return os.fspath(choice)
        scenario = self._job.scenarios[label]
        assert isinstance(scenario, Scenario)
        return self._name_or_save(scenario, str(number))

    def _word_for_scene(self, scenario: str, seed: int) -> str:
        """Its own file, unless the set has changed some of its fields."""
        scene = self._job.scene(scenario, seed)
        fields = scene.to_dict()
        for key in scene.file_options():
            if _stands_for(fields[key], scene):
                return str(fields[key])
        number = [*self._scenarios].index(scenario) + 1
        return self._name_or_save(scene, f"{number}-{seed}-{Path(scene.scene_label).stem:.50}")

    def _name_or_save(self, scenario: Scenario, stem: str) -> str:
        if scenario.name in SCENARIOS and not scenario.model_dump(exclude_defaults=True):
            return scenario.name
        # A file that is there may be the user's own, or one that earlier results name.
        path, number = self._folder / "scenarios" / f"{stem}.json", 1
        while path.exists() and not _stands_for(path, scenario):
            number += 1
            path = path.with_name(f"{stem}_{number}.json")
        if not path.exists():
            scenario.save(path)
        return str(path)


def episode_command(row_command: str, seed: int) -> str:
    """From the command in a stored summary's row, that which shows one of the row's episodes."""
    if not (words := shlex.split(row_command)):
        return ""
    options = dict(zip(words[2::2], words[3::2], strict=True))
    if "--host" not in options:
        drive = ["lanewise", "drive", options["--scenario"], "--behavior", options["--behavior"]]
        return shlex.join([*drive, "--seed", str(seed), "--video", "episode.gif"])
    words[words.index("--episodes") + 1], words[words.index("--seed") + 1] = "1", str(seed)
    return shlex.join(words)


def _stands_for(file: PathLike, scenario: Scenario) -> bool:
    with contextlib.suppress(InputError), warnings.catch_warnings(action="ignore"):
        return make_scenario(file).to_dict() == scenario.to_dict()
    return False
