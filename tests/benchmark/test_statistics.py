import itertools

import numpy as np
import pytest
from benchmarks import benchmark
from scipy import stats

from lanewise.benchmark.episode_result import EpisodeResult, time_quantiles
from lanewise.benchmark.statistics import inference
from lanewise.benchmark.statistics.means import UnitMeans


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 300), (3, 10), (990, 1000), (50, 50)])
def test_a_rates_interval_is_the_exact_one(count, total):
    expected = stats.binomtest(count, total).proportion_ci(method="exact")
    assert inference.rate_interval(count, total) == pytest.approx(tuple(expected), abs=1e-9)


def test_a_means_interval_is_students():
    values, mean = 1e9 + np.random.default_rng(0).normal(size=12), UnitMeans(1)
    for part in np.split(values[:, None], [1, 1, 5]):
        mean += UnitMeans.of(part, np.ones_like(part))
    expected = stats.ttest_1samp(values - 1e9, 0).confidence_interval()
    assert np.subtract(mean.interval(0), 1e9) == pytest.approx(tuple(expected), abs=1e-5)


def test_the_paired_test_and_its_correction_by_hand():
    assert inference.paired_p_value([0, 0]) == inference.paired_p_value([1, -1] * 4) == 1
    assert inference.paired_p_value([1] * 9 + [-1]) == pytest.approx(2 * (1 + 10) / 1024)
    assert inference.holm_adjusted([0.04, 0.01, 0.03, 0.6]) == pytest.approx(
        [0.09, 0.04, 0.09, 0.6]
    )


@pytest.mark.parametrize("count", [2, 7, 12, 13, 15])
def test_flipping_signs_agrees_with_trying_them_all(count):
    """Beyond 12 it is an approximation."""
    differences = np.random.default_rng(count).standard_t(3, count).round(1) + 0.5
    sums = np.array([*itertools.product((-1, 1), repeat=count)]) @ differences
    expected = np.mean(sums >= differences.sum() - 1e-9)
    tolerance = 1e-9 if count <= 12 else 0.1
    assert inference.sign_flip_p_value(differences) == pytest.approx(expected, rel=tolerance)


def test_an_interval_over_unequal_scenes_covers_the_truth():
    random, sizes = np.random.default_rng(0), np.array([[1.0], [1], [2], [5], [20], [21]])
    sums = sizes * random.normal(size=(len(sizes), 2000))  # each column is a benchmark
    sizes = np.broadcast_to(sizes, sums.shape)
    means = UnitMeans.of(sums[:4], sizes[:4]) + UnitMeans.of(sums[4:], sizes[4:])
    intervals = np.array([means.interval(each) for each in range(2000)])
    assert intervals[0] == pytest.approx(UnitMeans.of(sums, sizes).interval(0))
    assert 0.94 < np.mean((intervals[:, 0] <= 0) & (intervals[:, 1] >= 0)) < 0.995


@pytest.mark.parametrize("shares", [(0.1, 0.05), (0.02, 0.0), (0.4, 0.4)])
def test_the_interval_of_a_difference_covers_the_truth(shares):
    draws = np.random.default_rng(0).multinomial(100, [*shares, 1 - sum(shares)], 2000)
    intervals = np.array([inference.difference_interval(*each[:2], 100) for each in draws])
    truth = shares[0] - shares[1]
    assert np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) > 0.935
    assert np.diff(intervals).mean() < 2 * 1.96 * np.sqrt((sum(shares) + 0.02) / 100)


def test_time_quantiles_are_within_a_percent():
    seconds = np.random.default_rng(0).lognormal(-7, 1, 5000)
    found = time_quantiles(dict(EpisodeResult("success", 1, {}).timed(seconds).plan_times))
    expected = np.quantile(seconds, [0.5, 0.99], method="inverted_cdf")
    assert [*found.values()] == pytest.approx(expected, rel=0.015)


def test_planners_are_compared_seed_by_seed(tmp_path):
    rows, summary = benchmark(
        ["merging", "onramp"], ["mobil", "gap-merge", "constant"], tmp_path, episodes=30
    )
    assert len(summary["comparisons"]) == len(summary["score_comparisons"]) == 3 * 2 * 3

    def values(behavior, scenario, key):
        own = [r for r in rows if r["behavior"] == behavior and scenario in (None, r["scenario"])]
        name = key.removesuffix("_rate")
        return np.array([float(r.get(name, r["outcome"] == name)) for r in own])

    for each in summary["comparisons"] + summary["score_comparisons"]:
        first, second = (
            values(each[key], each["scenario"], each["rate"]) for key in ("first", "second")
        )
        counts = (first > second).sum(), (second > first).sum()
        assert (each["only_first"], each["only_second"]) == counts
        assert each["difference"] == pytest.approx(first.mean() - second.mean())
        assert each["interval"][0] <= each["difference"] <= each["interval"][1]
        if each["rate"] == "score":
            expected = stats.ttest_rel(first, second).confidence_interval()
            assert each["interval"] == pytest.approx(tuple(expected))
        else:
            expected = stats.binomtest(counts[0], sum(counts)).pvalue if sum(counts) else 1
            assert each["p_value"] == pytest.approx(expected)
    for row in summary["overall"]:
        assert row["success_rate"] == values(row["behavior"], None, "success_rate").mean()
        expected = stats.ttest_1samp(values(row["behavior"], None, "score"), 0)
        assert row["intervals"]["score"] == pytest.approx(
            np.clip(expected.confidence_interval(), 0, 100)
        )
