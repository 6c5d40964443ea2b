"""docs/api.md defines what is public, so it has to be current and complete."""

import inspect
import json
import re
import runpy
import types
from pathlib import Path

import gymnasium as gym
import pytest
from promises.cases import RELEASES

import lanewise as lw

WRITER = types.SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "docs/write_api.py"))
PAGE = WRITER.PAGE.read_text(encoding="utf-8")
CLASSES = [
    *filter(inspect.isclass, (getattr(lw, name) for name in lw.__all__)),
    *WRITER.RETURNED,
    *(each for classes in WRITER.NAMED.values() for each in classes),
]
# The entries that describe each object whose members a release has recorded under another name.
ENTRIES = {
    "ObservedWorld.ego_body": ["Body"],
    "ObservedWorld.leader()": ["Neighbour"],
    "Map.project()": ["Projection"],
    "Scenario": ["Scenario", "merging"],
    "load_policy()": ["NetworkPolicy"],
    "counterfactual_risk()": ["Risk"],
    "falsify()[]": ["Failure"],
    "check_behavior()[]": ["Finding"],
    "env": ["DrivingEnv"],
    "vector env": ["DrivingVectorEnv"],
    "parallel env": ["DrivingParallelEnv"],
}
# What Gymnasium and PettingZoo define, and what the page says once of all named parts.
INHERITED = {
    *vars(gym.Env),
    *gym.Env.__annotations__,
    *gym.vector.VectorEnv.__annotations__,
    *("agents", "possible_agents", "action_spaces", "observation_spaces"),
    *("name", "to_dict"),
}


def test_the_page_is_current():
    assert WRITER.page() == PAGE, "run `make docs`"


@pytest.mark.parametrize("cls", CLASSES, ids=lambda each: each.__name__)
def test_each_member_is_described_or_declared_internal(cls):
    assert cls.__doc__
    assert [name for name, (_, text) in WRITER.members(cls).items() if not text] == []


def words_about(owner):
    kind, _, name = owner.partition(" ")
    base = {"observer": "NativeObserver", "actions": "ActionSet"}.get(kind)
    titles = [base, name] if base else ENTRIES.get(owner, [owner])
    entries = [re.search(rf"^### {title}\n(.*?)^##", PAGE, re.M | re.S)[1] for title in titles]
    return set(re.findall(r"\w+", " ".join(entries)))


@pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda each: each.name)
def test_all_that_a_release_offered_is_listed(release):
    surface, missing = json.loads((release / "surface.json").read_text()), []
    for key, kind in (surface["names"] | surface["returned_objects"]).items():
        owner, _, member = key.rpartition(".")
        if kind in ("class", "function"):
            missing += [key] * (f"### {key}\n" not in PAGE)
        elif kind in ("method", "attribute"):
            missing += [key] * (member not in words_about(owner) | INHERITED)
    assert missing == []
