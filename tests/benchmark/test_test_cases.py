"""Benchmarks and searches of scenarios with parameters."""

import json
import re

import pytest
from benchmarks import benchmark

import lanewise as lw
from lanewise.benchmark.case_results import passed_of_avoidable
from lanewise.benchmark.reference_driver import is_avoidable
from lanewise.benchmark.suites import SUITES

FILES = SUITES["safety-v1"].scenarios
SMALL = {"speed_kph": [50, 90], "warning": [1.5, 2.5, 5.5], "offset": 0}


def test_every_scenario_of_the_suite_has_as_many_cases_as_the_suite_has_episodes():
    assert {len(lw.make_scenario(each).labels) for each in FILES.values()} == {120}


@pytest.mark.parametrize("speed", [15, 25, 35])
@pytest.mark.parametrize("spare", [-1.5, 1.5])
def test_the_reference_needs_its_stopping_distance(speed, spare):
    stopping = 0.5 * speed + speed**2 / 16
    values = {"speed_kph": 3.6 * speed, "warning": (stopping + spare) / speed, "offset": 0}
    world = lw.make_scenario(FILES["standing-car"], parameters=values).world(0)
    assert is_avoidable(world) == (spare > 0)


@pytest.mark.parametrize("spare", [-1, 1])
def test_the_reference_reacts_only_once_the_leader_brakes(spare):
    gap = 0.5 * 30 + 30**2 / 16 - 30**2 / (2 * 9.81) + spare
    values = {"speed_kph": 108, "headway": gap / 30, "braking": 9.81}
    world = lw.make_scenario(FILES["braking-leader"], parameters=values).world(0)
    assert is_avoidable(world) == (spare > 0)


def test_a_benchmark_drives_each_case_and_draws_the_pass_rates(tmp_path):
    scenario = {"<b>test</b>": lw.make_scenario(FILES["standing-car"], parameters=SMALL)}
    rows = lw.run_benchmark(scenario, ["careful", "constant"], tmp_path, workers=0, progress=False)
    cases = json.loads((tmp_path / "summary.json").read_text())["cases"]
    assert rows[0]["episodes"] == len(cases) == 6
    assert cases[3]["parameters"] == {"speed_kph": 90, "warning": 1.5, "offset": 0}
    assert [each["avoidable"] for each in cases] == [True, True, True, False, True, True]
    assert [passed_of_avoidable(cases, each) for each in ("careful", "constant")] == [
        (5, 5),
        (0, 5),
    ]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    cells = re.findall(r'more are unavoidable"\s+style="[^"]*">([^<]*)<', page)
    assert cells == [
        *["100"] * 3,
        "\N{MULTIPLICATION SIGN}",
        "100",
        "100",
        *"000",
        "\N{MULTIPLICATION SIGN}",
        *"00",
    ]
    assert "<b>test" not in page


def test_falsify_finds_avoidable_failures_between_the_steps_of_a_range(tmp_path):
    behavior, file = "idm(time_headway=0.3)", FILES["cut-in"]
    found = lw.falsify(
        behavior, file, tmp_path, episodes=150, failures=3, workers=0, progress=False
    )
    assert len(found) == 3
    for failure in found:
        scenario = lw.make_scenario(failure.file)
        world = scenario.world(0)
        assert is_avoidable(world)
        world.set_behavior(0, lw.load_behavior(behavior))
        world.step(failure.time)
        assert world.outcome == "collision"
    assert any(lw.make_scenario(each.file).placed[0].script[0].when.gap % 5 for each in found)


@pytest.mark.slow
@pytest.mark.parametrize("behavior", ["careful", "lattice", "generalist"])
def test_the_best_drivers_pass_the_suite(behavior, tmp_path):
    _, summary = benchmark("safety-v1", [behavior], tmp_path)
    passed, avoidable = passed_of_avoidable(summary["cases"], behavior)
    assert avoidable > 500 and passed >= 0.95 * avoidable
