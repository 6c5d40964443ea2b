"""Presets: an observer, an action set and a reward that belong together."""

from collections.abc import Sequence
from typing import NamedTuple

from lanewise.common.checks import check_known
from lanewise.rewards.reward import SCORE_WEIGHTS, Weights
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene import Scene


class Preset(NamedTuple):
    name: str
    observer: str
    actions: str
    weights: Weights | None  # None stands for each scene's own

    def weights_in(self, scene: Scene) -> Weights:
        return self.weights or scene.weights


CLASSIC = Preset("classic", "frenet", "macro", None)
CLEAN = Preset("clean", "scene", "smooth", SCORE_WEIGHTS)
PRESETS = {each.name: each for each in (CLEAN, CLASSIC)}


def preset_for(scenarios: Sequence[Scenario], name: str | None) -> Preset:
    """The one that is named, or else `clean` if all the scenarios default to that."""
    if name is None:
        return CLEAN if all(each.defaults_to_clean for each in scenarios) else CLASSIC
    check_known("preset", name, PRESETS)
    return PRESETS[name]
