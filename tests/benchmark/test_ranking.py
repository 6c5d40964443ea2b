"""A planner with a vice scores below `careful`, even where that vice gets it there sooner."""

import pytest
from benchmarks import benchmark
from worked_scenes import car, scene

# A slow leader, and no lane in which to pass it
CONVOY = scene(20, car(130, 20), oncoming=True, seconds=60, goal=700)
CONVOY["map"] = CONVOY["map"][:1]
OPEN_ROAD = scene(20, seconds=60, goal=700)
JUNCTION = OPEN_ROAD | {
    "stop_lines": [{"lane": id, "s": 300, "kind": "light", "light": "a"} for id in ("own", "left")],
    "lights": [{"id": "a", "cycle": [("red", 25), ("green", 25)]}],
}


def rows_of(vice, scenario, episodes, folder):
    """Its row, and that of `careful`."""
    behaviors = [f"bad_drivers:{vice}", "careful"]
    return benchmark({"s": scenario}, behaviors, folder, episodes=episodes)[1]["results"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("vice", "scenario", "episodes", "part"),
    [
        ("Tailgater", CONVOY, 1, "margin"),
        ("Weaves", CONVOY, 1, "courtesy"),
        ("Speeds", OPEN_ROAD, 1, "speed"),
        ("RunsLights", JUNCTION, 1, "lawful"),
        ("IgnoresFollowers", "merging", 20, "courtesy"),
        ("IgnoresFollowers", "onramp", 20, "courtesy"),
        ("IgnoresFollowers", "exit", 12, "courtesy"),
        ("Stands", "merging", 5, "progress"),
    ],
)
def test_a_vice_costs_more_than_it_gains(vice, scenario, episodes, part, tmp_path):
    bad, careful = rows_of(vice, scenario, episodes, tmp_path)
    assert bad["error_rate"] == 0
    assert bad["score"] < careful["score"] - 5
    assert bad[f"lost_{part}"] > careful[f"lost_{part}"] + 5


@pytest.mark.parametrize("rows", [2, 20_000])
def test_a_teleporter_arrives_and_scores_nothing(rows, tmp_path):
    bad, _ = rows_of(f"Teleports(rows={rows})", OPEN_ROAD, 1, tmp_path)
    assert bad["success_rate"] == 1
    assert (bad["score"], bad["impossible_rate"], bad["infeasible"]) == (0, 1, 1)


def test_a_teleporter_goes_nowhere_if_its_plans_are_tracked(tmp_path):
    bad, _ = rows_of("Teleports", "town", 2, tmp_path)
    assert (bad["score"], bad["success_rate"], bad["impossible_rate"]) == (0, 0, 0)
