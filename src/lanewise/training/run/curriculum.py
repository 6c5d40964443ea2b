"""Takes a run's worlds from stage to stage, as its schedule and its callbacks say."""

from collections.abc import Mapping
from typing import Any

from lanewise.common.checks import InputError
from lanewise.training.experience.environments import Environments
from lanewise.training.experience.worlds import Worlds
from lanewise.training.experiment.schedule import Schedule, changes_of


class Curriculum:
    """The present stage is part of the worlds' own state, so a checkpoint has it."""

    def __init__(self, schedule: Schedule, envs: Environments) -> None:
        self._schedule, self._envs = schedule, envs
        self.begun = 0  # of the schedule's entries

    def follow_schedule(self, progress: float) -> None:
        for entry in self._schedule[self.begun :]:
            if entry["start"] <= progress:
                self.change(changes_of(entry))
                self.begun += 1

    def change(self, changes: Mapping[str, Any]) -> None:
        if not isinstance(worlds := self._envs, Worlds):
            raise InputError("a curriculum is for scenarios, not for another vector environment")
        worlds.enter(worlds.stage.changed(changes, worlds.labels))
