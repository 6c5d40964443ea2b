"""Programs written for an earlier release, and the files that it stored, give what they gave.

Each folder of tests/fixtures/releases was written by record.py with the release that names it.
"""

import functools
import itertools
import json
import re

import numpy as np
import pytest
from promises.cases import ACTIONS, CASES, FALSIFIED, OBSERVERS, RELEASES, SCENARIOS
from promises.episodes import feature_values, vector_episodes, world_episode
from promises.surface import PARTS, broken_promises, parameters
from promises.values import differences, load_cases, load_promises, values

import lanewise as lw

RECORDED = {each.name: each for each in sorted(RELEASES.iterdir())}
FIRST = "0.1.0"


@functools.cache
def recorded_cases(release):
    return load_promises(RECORDED[release])


# The planners' defaults followed at 0.07 s, and hit a leader that braked.
CORRECTED_DEFAULTS = {
    "0.1.0": {
        "behavior lattice.time_headway": 1.1,
        "behavior lattice.horizon": 8,
        "behavior lattice.beam_width": 24,
        "behavior mcts.time_headway": 1.1,
        "behavior mcts.horizon": 8,
        "behavior mcts.iterations": 200,
    }
}


# These now come from the preset, and the recorded cases show that they are still the same.
LEFT_TO_PRESET = re.compile(
    r"^(make|make_vec|make_sb3_env|make_parallel_env|record_demonstrations|lanewise (train|record))"
    r"(\(| --)(actions|observer)\)? default$"
)


def recorded_surface(release):
    surface = json.loads((RECORDED[release] / "surface.json").read_text())
    surface["options"] |= CORRECTED_DEFAULTS.get(release, {})
    for part, entries in surface.items():
        surface[part] = {
            key: each for key, each in entries.items() if not LEFT_TO_PRESET.search(key)
        }
    return surface


@pytest.mark.parametrize(
    ("release", "case"), [(each, case) for each in RECORDED for case in recorded_cases(each)]
)
def test_a_case_gives_what_it_gave(release, case):
    found = differences(recorded_cases(release)[case], CASES[case](RECORDED[release]))
    assert not found, "\n".join([f"{case} differs from {release}:", *found])


@pytest.mark.parametrize(
    ("release", "part"), [(each, part) for each in RECORDED for part in recorded_surface(each)]
)
def test_the_public_surface_has_only_grown(release, part):
    found = broken_promises(recorded_surface(release)[part], PARTS[part]())
    assert not found, "\n".join([f"since {release}:", *found])


@pytest.mark.parametrize("release", RECORDED)
def test_every_seed_of_a_stored_failure_replays_it(release):
    found = recorded_cases(release)["failure/found"]
    replayed = world_episode(RECORDED[release] / "failure.json", FALSIFIED[0], seed=99)
    assert replayed["outcome"].array == found["outcome"]
    assert replayed["ego"].array[-1, 0] == pytest.approx(found["time"])


@pytest.mark.parametrize("behavior", ["gap-merge", "idm"])
def test_a_corrected_episode_is_the_released_one_until_a_car_is_stuck(behavior):
    released = load_cases(RECORDED[FIRST] / "cases.npz.xz")[f"world/merging/{behavior}"]
    world = lw.make_scenario("merging").world(seed=1)
    world.set_behavior(world.ego_id, lw.load_behavior(behavior))
    means = []
    while min(world.state(each)[4] for each in world.vehicle_ids) > 1.2:
        world.step(0.2)
        means.append(np.mean([world.state(each)[1:] for each in world.vehicle_ids], axis=0))
    assert len(means) > 20
    kept = means[::5]
    np.testing.assert_allclose(kept, released["mean of all vehicles"][: len(kept)], atol=1e-4)


def test_the_recorded_environments_end_episodes_in_every_way_and_begin_new_ones():
    cases = recorded_cases(FIRST)
    outcomes = {name: cases[name].get("outcome") for name in cases if name.startswith("vector/")}
    for parts in itertools.product(SCENARIOS, OBSERVERS, ACTIONS):
        assert (outcomes["/".join(["vector", *parts])][:-2] != "").any(axis=0).all()
    seen = {outcome for each in outcomes.values() if each is not None for outcome in each.flat}
    assert seen == {"", "success", "collision", "offroad", "timeout"}


@pytest.mark.parametrize(
    ("change", "noticed"),
    [
        ({"reward": {"comfort": 0.011}}, "reward_terms.comfort [step "),
        ({"observer": {"name": "lidar", "range": 30}}, "features [step 23, env 0, feature ray"),
        ({"actions": {"name": "continuous", "max_steering": 0.201}}, "features [step 1, env 1]"),
        ({"drivers": {"minimum_gap": (1.5, 2.51)}}, "sum of each feature [feature "),
    ],
)
def test_a_small_change_to_an_episode_is_noticed_and_located(change, noticed):
    options = {"observer": "lidar", "actions": "continuous", "time_limit": 7} | change
    recorded = recorded_cases(FIRST)["vector/merging/lidar/continuous"]
    assert noticed in "\n".join(differences(recorded, vector_episodes("merging", **options)))


def test_one_changed_feature_is_located_at_a_step_that_is_not_kept_whole():
    features = np.zeros((9, 2, 3), np.float32)
    recorded = {name: each.array for name, each in feature_values(features, "abc").items()}
    features[2, 1, 1] = 0.001
    places = [
        each.partition(":")[0] for each in differences(recorded, feature_values(features, "abc"))
    ]
    assert places == [
        "sum of each step's features [step 2, env 1]",
        "sum of each feature [feature b]",
    ]


def test_rounding_passes_unless_the_comparison_is_exact():
    recorded = {"x": np.float32([1, np.nan])}
    rounded = {"x": values(np.nextafter(recorded["x"], np.float32(2)), "step"), "new": values(0)}
    assert not differences(recorded, rounded)
    assert differences(recorded, rounded, exact=True)
    for other in (np.float32([1, 0]), np.float32([1]), np.float64([1, np.nan])):
        assert differences(recorded, {"x": values(other, "step")})
    assert differences(recorded, {}) == ["x: is gone"]


@pytest.mark.parametrize(
    ("later", "is_kept"),
    [
        (lambda a, b=1, new=0, *, other=0, c=2: None, True),
        (lambda a=0, b=1, c=2: None, True),
        (lambda a, b=1: None, False),
        (lambda a, b=3, *, c=2: None, False),
        (lambda a, new=0, b=1, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, /, b=1, *, c=2: None, False),
        (lambda renamed, b=1, *, c=2: None, False),
        (lambda a, b=1, *, c=2, new: None, False),
    ],
)
def test_a_signature_may_change_only_so_that_old_calls_work(later, is_kept):
    recorded = parameters("f", lambda a, b=1, *, c=2: None)
    assert (not broken_promises(recorded, parameters("f", later))) == is_kept
