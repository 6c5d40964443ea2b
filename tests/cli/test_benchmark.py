"""What `benchmark` and `compare` print, and their exit statuses."""

import re

import pytest
from benchmarks import read

from lanewise.benchmark.score import PARTS

PLANNERS = """
import lanewise as lw

class Broken(lw.BehaviorModel):
    def Plan(self, dt, world):
        raise KeyError("no way")

class Jumping(lw.BehaviorModel):
    def Plan(self, dt, world):
        plan = lw.single_track(world.ego_state, 0, 0, dt)
        plan[1:, 1] += 20
        return plan
"""
RUN = "benchmark --scenario merging --workers 0"


@pytest.fixture(autouse=True)
def planners_of_ones_own(write):
    write(PLANNERS, "odd_planners.py")


@pytest.mark.parametrize(("terminal", "widest"), [(40, 80), (80, 80), (200, 100)])
def test_the_table_ranks_by_score_and_fits(lanewise, tmp_path, monkeypatch, terminal, widest):
    monkeypatch.setenv("COLUMNS", str(terminal))
    long = "idm(time_headway=1.25,minimum_gap=2.25,max_acceleration=1.25)"
    behaviors = " --behavior ".join(["", "odd_planners:Jumping", long, "gap-merge"])
    result = lanewise(f"{RUN} --episodes 2 --out o --metric views=builtins:len {behaviors}")
    lines = result.out.splitlines()
    assert result.code == 0 and max(map(len, lines)) <= widest
    best = read(tmp_path / "o")[1]["results"][2]
    assert lines[3].split()[:2] == ["gap-merge", f"{best['score']:.1f}"]
    part = max(PARTS, key=lambda each: best[f"lost_{each}"])
    assert f"%  {part} {best[f'lost_{part}']:.1f}" in lines[3]
    assert re.search(r"^odd_planners:Jumping ! +0\.0 .* lawful 100\.0", result.out, re.M)
    assert "moved as no car could in 2 of 2 episodes" in " ".join(result.out.split())
    assert all(heading in result.out for heading in ("clean", "at fault", "plan ms", "views"))


def test_a_behavior_that_only_fails_gets_its_results_and_a_status(lanewise, tmp_path):
    result = lanewise(f"{RUN} --episodes 2 --out o --behavior idm --behavior odd_planners:Broken")
    assert result.code == 1
    assert "error: every episode of odd_planners:Broken ended in an error" in result.err
    assert "KeyError: 'no way'" in result.out
    assert len(read(tmp_path / "o")[0]) == 4
    some = lanewise(f"{RUN} --episodes 2 --out o --behavior planners:Faulty(fault=raises)")
    assert some.code == 0


def test_compare_tells_a_loss_from_none_and_from_bad_input(lanewise):
    lanewise(f"{RUN} --episodes 8 --out old --behavior gap-merge")
    lanewise(f"{RUN} --episodes 8 --out new --behavior odd_planners:Broken")
    worse = lanewise("compare old new --limit 2")
    assert worse.code == 1
    assert "8 episodes got worse. The worst 2:" in worse.out
    assert "success to error" in worse.out and "Significantly worse" in worse.out
    assert worse.out.count("lanewise drive merging --behavior odd_planners:Broken --seed") == 2
    better = lanewise("compare new old")
    assert (better.code, better.out.splitlines()[-1]) == (0, "No significant loss.")
    for line, message in {
        "old gone": "gone: No such file",
        ". new": "episodes.csv: No such file",
        "old tracks.csv": "no header with a column outcome",
        "old new --behaviors idm idm": "old has no behavior 'idm', only gap-merge",
        "old new --tolerance nan": "tolerance must be",
    }.items():
        result = lanewise(f"compare {line}")
        assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
        assert message in result.err
