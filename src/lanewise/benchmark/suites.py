"""Named sets of episodes. A suite never changes: a different one gets the next version."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple


class Suite(NamedTuple):
    scenarios: dict[str, Any]
    episodes: int  # of each, from seed 0


_SEVEN = ("merging", "highway", "onramp", "intersection", "single_lane", "roundabout", "exit")
_EIGHT = (*(name for name in _SEVEN if name != "highway"), "motorway", "town")
_IMPERFECT = {"observation_noise": 0.3, "action_noise": 0.1, "action_delay": 1}
_SAFETY = ("cut-in", "braking-leader", "crossing-pedestrian", "cut-out", "standing-car")
_SAFETY_FOLDER = Path(__file__).with_name("safety_v1")  # each file has 120 cases


def _imperfect(names: Sequence[str]) -> dict[str, Any]:
    return {f"{name}-imperfect": {"name": name, **_IMPERFECT} for name in names}


SUITES = {
    "quick-v1": Suite({name: name for name in ("merging", "highway", "intersection")}, 30),
    "standard-v1": Suite({name: name for name in _SEVEN}, 200),
    "robust-v1": Suite(_imperfect(_SEVEN), 200),
    "standard-v2": Suite({name: name for name in _EIGHT}, 200),
    "robust-v2": Suite(_imperfect(_EIGHT), 200),
    "safety-v1": Suite({name: _SAFETY_FOLDER / f"{name}.toml" for name in _SAFETY}, 120),
}
