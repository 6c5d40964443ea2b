"""How often `compare` raises an alarm, on simulated results."""

import numpy as np
import pytest

from lanewise.benchmark.comparison.loss_tests import fewest_units, loss_tests
from lanewise.benchmark.comparison.pairing import PairedEpisodes
from lanewise.benchmark.comparison.stored_episodes import StoredEpisodes


def episodes(scores, crashes):
    empty = StoredEpisodes(*[None] * len(StoredEpisodes._fields))
    seeds = np.arange(len(scores), dtype=np.uint64)
    return empty._replace(seeds=seeds, scores=np.where(crashes, 0, scores), at_fault=crashes)


def simulate(random, scenes, behaviors=1, count=100, crash_rate=0.05, first_crash_rate=None):
    """`scenes` has their number for each scenario. Each planner suits some scenes better.

    As in a benchmark, a planner's luck on a seed is the same in every scenario.
    """
    pairs = []
    for behavior in range(behaviors):
        luck = random.normal(0, 5, (2, count))
        for scenario, number in enumerate(scenes):
            units = np.arange(count) % number
            ease = random.uniform(50, 80, count) + random.normal(0, 5, (2, number))[:, units]
            rates = [[crash_rate], [crash_rate if scenario else first_crash_rate or crash_rate]]
            old, new = map(episodes, ease + luck, random.random((2, count)) < rates)
            pairs.append(PairedEpisodes(str(scenario), "old", str(behavior), old, new, units))
    return [each for each in loss_tests(pairs, 0.1) if each["is_worse"]]


@pytest.mark.parametrize(
    ("scenes", "options", "trials"),
    [
        ([100], {}, 1000),
        ([20], {"count": 20, "crash_rate": 0.3}, 1000),
        ([100] * 8, {"crash_rate": 0}, 300),
        ([100, 100, 12, 2], {"behaviors": 3}, 200),
        ([7], {}, 500),
        ([30], {}, 500),
    ],
    ids=str,
)
def test_equally_good_planners_raise_at_most_five_percent_false_alarms(scenes, options, trials):
    random = np.random.default_rng(0)
    assert np.mean([bool(simulate(random, scenes, **options)) for _ in range(trials)]) <= 0.05


def test_a_loss_in_one_scenario_of_eight_is_found():
    random = np.random.default_rng(0)
    found = [simulate(random, [200] * 8, count=200, first_crash_rate=0.2) for _ in range(50)]
    assert np.mean([any(each["scenario"] == "0" for each in tests) for tests in found]) >= 0.9


@pytest.mark.parametrize("scenarios", [1, 8])
def test_the_fewest_units_are_just_enough_for_a_loss_in_all_of_them(scenarios):
    def is_found(count):
        old, new = (episodes(np.full(count, x), np.zeros(count, bool)) for x in (90.0, 80.0))
        pairs = [PairedEpisodes("0", "a", "a", old, new, np.arange(count))]
        pairs += [pairs[0]._replace(scenario=str(k), new=old) for k in range(1, scenarios)]
        return loss_tests(pairs, 0.1)[0]["is_worse"]

    fewest = fewest_units(2 if scenarios == 1 else 2 * (scenarios + 1))
    assert is_found(fewest) and not is_found(fewest - 1)
