import json

import numpy as np
import pytest
from benchmarks import benchmark
from scenes import ALL_SCENARIOS, all_states, finish

import lanewise as lw
from lanewise.scenarios.pinning import Pinned, pinnable_count


def test_each_failure_is_a_file_that_replays_it(tmp_path, agent_path, agent):
    found = lw.falsify(
        agent_path, "merging", tmp_path / "found", failures=6, workers=0, progress=False
    )
    assert [each.file for each in found] == sorted((tmp_path / "found").iterdir())
    assert len({each.file.read_text() for each in found}) == 6
    for each in found:
        world = finish(lw.make_scenario(each.file), agent, seed=123)
        assert (world.outcome, world.time) == (each.outcome, pytest.approx(each.time))
    rows, _ = benchmark([each.file for each in found], [agent_path], tmp_path, episodes=1)
    assert all(row["at_fault"] == "1" or row["outcome"] == "offroad" for row in rows)
    with pytest.raises(ValueError, match="holds failures already"):
        lw.falsify(agent_path, "merging", tmp_path / "found")


def test_a_python_planner_is_searched_alike_by_any_number_of_workers(tmp_path):
    texts = []
    for workers in (0, 2):
        options = {"failures": 30, "episodes": 40, "workers": workers, "progress": False}
        found = lw.falsify("planners:Cautious", "merging", tmp_path / str(workers), **options)
        texts.append([(each.episode, each.file.read_text()) for each in found])
    assert texts[0] == texts[1] != []


def test_a_safe_driver_has_no_failures(tmp_path):
    assert lw.falsify("idm", "merging", tmp_path, episodes=60, workers=0, progress=False) == []


def test_a_planner_that_never_plans_is_not_called_safe(tmp_path):
    broken = lw.LearnedBehavior(lambda batch: 1 / 0, "frenet", "macro")
    with pytest.raises(ValueError, match="every episode: ZeroDivisionError"):
        lw.falsify(broken, "merging", tmp_path, workers=0, progress=False)


@pytest.mark.parametrize("share", [0.0, 1.0])
def test_pinned_values_are_the_ends_of_the_scenarios_own_ranges(share):
    scenario = lw.make_scenario("merging")
    traffic = scenario.layout.traffic
    pinned = Pinned.of(traffic, 5, [share] * pinnable_count(traffic))
    states = all_states(lw.make_scenario("merging", pinned=pinned.to_dict()).world())
    through = states[states[:, 2] == states[:, 2].max()]
    assert np.diff(np.sort(through[:, 1])) == pytest.approx(7 + 5 * share, abs=1e-4)
    assert through[:, 4] == pytest.approx(9 + 2 * share)


@pytest.mark.parametrize("name", ALL_SCENARIOS)
def test_a_pinned_seed_alone_is_that_seeds_episode(name):
    worlds = lw.make_scenario(name).world(9), lw.make_scenario(name, pinned={"seed": 9}).world(0)
    for world in worlds:
        world.step(5)
    assert np.array_equal(*map(all_states, worlds))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([{"sped": [0.5]}], "did you mean 'speed'"),
        ([{"speed": [1.5]}], "less than or equal to 1"),
        ([{}] * 3, "3 groups, but the traffic has 2"),
    ],
)
def test_bad_pins_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        lw.make_scenario("merging", pinned={"seed": 0, "groups": groups})


def test_the_format_1_failure_still_starts_as_it_did(agent_path):
    file = agent_path.with_name("failure.json")
    [through, _] = json.loads(file.read_text())["pinned"]["groups"]
    states = all_states(lw.make_scenario(file).world())
    gaps = np.diff(np.sort(states[states[:, 2] == states[:, 2].max(), 1]))
    assert gaps == pytest.approx(7 + 5 * np.array(through["spacing"][: len(gaps)]), abs=1e-4)
