import csv
import shlex
import shutil

import pytest
from benchmarks import benchmark, read
from stored import FORMAT_1

import lanewise as lw
from lanewise.benchmark.commands import episode_command


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The planner "=mine" gets worse from "good" to "bad", and "idm" stays as it is."""
    folder = tmp_path_factory.mktemp("runs")
    for name, mine in {"good": "gap-merge", "bad": "constant"}.items():
        benchmark(["merging", "onramp"], {"idm": "idm", "=mine": mine}, folder / name, episodes=12)
    return folder


def rewritten(source, target, change=lambda rows: rows, encoding="utf-8", **dialect):
    with (source / "episodes.csv").open(newline="", encoding="utf-8") as file:
        rows = [*csv.reader(file)]
    with target.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(change(rows))
    return target


def changed(column, change):
    def of_rows(rows):
        place = rows[0].index(column)
        return [rows[0], *([*x[:place], change(x[place]), *x[place + 1 :]] for x in rows[1:])]

    return of_rows


def test_the_episodes_that_got_worse_come_worst_first(runs):
    result = lw.compare_benchmarks(runs / "good", runs / "bad", limit=100)
    pairs = zip(read(runs / "good")[0], read(runs / "bad")[0], strict=True)
    losses = {
        (a["scenario"], int(a["seed"])): float(a["score"]) - float(b["score"])
        for a, b in pairs
        if a["behavior"] != "idm"
    }
    expected = sorted((key for key in losses if losses[key] > 0.1), key=lambda key: -losses[key])
    listed = [(each["scenario"], each["seed"]) for each in result["worst"]]
    assert len(expected) > 12 and listed[: len(expected)] == expected
    assert result["worse_episodes"] == len(listed)
    worst = result["worst"][0]
    assert (worst["behavior"], worst["old"]["outcome"], [*worst["lost"]]) == (
        "=mine",
        "success",
        ["lawful"],
    )
    words = shlex.split(worst["command"])
    assert words[:7] == [
        "lanewise",
        "drive",
        worst["scenario"],
        "--behavior",
        "constant",
        "--seed",
        str(worst["seed"]),
    ]
    assert result["is_worse"] and result["notes"] == []
    assert {each["behavior"] for each in result["tests"] if each["is_worse"]} == {"=mine"}


def test_neither_a_gain_nor_no_change_is_a_loss(runs):
    assert not lw.compare_benchmarks(runs / "bad", runs / "good")["is_worse"]
    same = lw.compare_benchmarks(runs / "good" / "summary.json", runs / "good" / "episodes.csv")
    assert (same["is_worse"], same["worse_episodes"], same["notes"]) == (False, 0, [])


def test_a_loss_within_the_tolerance_is_none(runs, tmp_path):
    lower = changed("score", lambda cell: max(float(cell) - 0.05, 0))
    table = rewritten(runs / "good", tmp_path / "lower.csv", lower)
    assert not lw.compare_benchmarks(runs / "good", table)["is_worse"]
    assert lw.compare_benchmarks(runs / "good", table, tolerance=0.01)["is_worse"]


def test_the_one_label_that_differs_is_paired_and_more_have_to_be_named(runs, tmp_path):
    table = rewritten(
        runs / "bad",
        tmp_path / "a.csv",
        changed("behavior", lambda x: x.replace("'=mine", "runs/b")),
    )
    tests = lw.compare_benchmarks(runs / "good", table)["tests"]
    assert {(x["old_behavior"], x["behavior"]) for x in tests} == {
        ("idm", "idm"),
        ("=mine", "runs/b"),
    }
    rewritten(runs / "bad", table, changed("behavior", str.upper))
    with pytest.raises(ValueError, match=r"cannot tell which.*--behaviors"):
        lw.compare_benchmarks(runs / "good", table)
    assert lw.compare_benchmarks(runs / "good", table, behaviors=("=mine", "=MINE"))["is_worse"]


def test_a_table_that_a_spreadsheet_saved_gives_the_same_verdicts(runs, tmp_path):
    def as_shown(cell):
        try:
            return f"{float(cell):.2f}".replace(".", ",")
        except ValueError:
            return cell.removeprefix("'")

    def saved(rows):
        body = [[*map(as_shown, row), ""][::-1] for row in reversed(rows[1:])]
        return [["My results"], [], ["", *rows[0][::-1]], *body, [""] * len(rows[0])]

    table = rewritten(runs / "bad", tmp_path / "saved.csv", saved, "utf-8-sig", delimiter=";")
    result, expected = (lw.compare_benchmarks(runs / "good", x) for x in (table, runs / "bad"))
    assert result["worse_episodes"] == expected["worse_episodes"]
    found, wanted = (sorted(x["p_value"] for x in each["tests"]) for each in (result, expected))
    assert result["is_worse"] and found == pytest.approx(wanted, rel=0.01)
    assert lw.compare_benchmarks(runs / "bad", table)["worse_episodes"] == 0


def test_results_of_the_first_release_are_compared_by_outcome(runs, tmp_path):
    result = lw.compare_benchmarks(FORMAT_1, runs / "bad")
    assert {each["metric"] for each in result["tests"]} == {"success_rate", "at_fault_rate"}
    assert [each["old"]["outcome"] for each in result["worst"]] == ["success"] * 3
    assert all(
        text in note
        for text, note in zip(("Left out", "has no score", "Too few"), result["notes"], strict=True)
    )

    def as_released(rows):
        """With a custom metric called "score"."""
        return [[*row[:22], "50" if number else "score"] for number, row in enumerate(rows)]

    old = rewritten(runs / "good", tmp_path / "old.csv", as_released)
    result = lw.compare_benchmarks(old, runs / "bad")
    assert result["is_worse"] and result["worst"][0]["old"]["score"] is None


@pytest.mark.parametrize("columns", [22, None], ids=["released", "today's"])
def test_identical_episodes_are_no_evidence_and_are_listed_once(runs, tmp_path, columns):
    def copies(rows):
        return [
            x[:columns] for x in (rows[0], *([*rows[13][:2], n, *rows[13][3:]] for n in range(50)))
        ]

    tables = [rewritten(runs / name, tmp_path / f"{name}.csv", copies) for name in ("good", "bad")]
    result = lw.compare_benchmarks(*tables)
    assert (result["is_worse"], result["worse_episodes"], len(result["worst"])) == (False, 50, 1)
    assert "Too few different episodes" in result["notes"][-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (changed("seed", lambda cell: int(cell) + 100), "no seed in common"),
        (changed("scenario", str.upper), "no scenario is in both"),
        (changed("scene", str.upper), "seed 0 was in the scene merging, and is now in MERGING"),
        (changed("start", lambda cell: int(cell) + 1), "12 of 12 episodes begin otherwise"),
        (changed("seed", lambda _: "1E+19"), "t.csv: line 2: seed must be a whole number"),
        (changed("seed", lambda _: 3), "seed 3 of idm in merging has several rows"),
        (changed("score", lambda _: ""), "line 2: score must be a number"),
        (changed("score", lambda _: "nan"), "line 2: score must be finite"),
        (changed("score", lambda _: 930), "score must be from 0 to 100"),
        (changed("outcome", lambda _: "won"), "outcome must be one of"),
        (lambda rows: [*rows[:5], rows[5][:9]], "line 6 has 9 cells"),
        (lambda rows: [row[1:] for row in rows], "has no column scenario"),
        (lambda rows: rows[:1], "holds no episodes"),
        (lambda rows: [], "no header"),
    ],
)
def test_a_table_that_cannot_be_compared_is_refused(runs, tmp_path, change, message):
    with pytest.raises(ValueError, match=message.replace("+", r"\+")):
        lw.compare_benchmarks(runs / "good", rewritten(runs / "good", tmp_path / "t.csv", change))


def test_a_changed_scenario_or_a_damaged_summary_is_refused(runs, tmp_path):
    benchmark({"merging": lw.make_scenario("merging", time_limit=2)}, ["idm"], tmp_path, episodes=1)
    with pytest.raises(ValueError, match=r"merging differs: its time_limit is 20.0 in .* 2.0 in"):
        lw.compare_benchmarks(runs / "good", tmp_path)
    shutil.copy(FORMAT_1 / "scenario.json", tmp_path / "summary.json")
    with pytest.raises(ValueError, match=r"summary\.json: not the summary of a benchmark"):
        lw.compare_benchmarks(runs / "good", tmp_path)
    with pytest.raises(ValueError, match=r"scenario\.json: not the summary of a benchmark"):
        lw.compare_benchmarks(FORMAT_1, FORMAT_1 / "scenario.json")


def test_a_scenarios_files_may_lie_in_another_checkout(tmp_path):
    lane = {"id": "a", "center": [[0, 0], [200, 0]], "speed_limit": 10}
    for checkout in (tmp_path / "a", tmp_path / "b"):
        scene = lw.make_scenario({"name": "map", "map": [lane], "vehicles": 1, "time_limit": 1})
        scene.save(checkout / "scenes" / "one.json")
        benchmark({"set": checkout / "scenes"}, ["idm"], checkout / "out", episodes=1)
    assert not lw.compare_benchmarks(tmp_path / "a" / "out", tmp_path / "b" / "out")["is_worse"]


def test_an_episode_in_a_host_is_replayed_by_a_benchmark_of_its_seed():
    row = "lanewise benchmark --scenario 'a b' --behavior idm --episodes {} --seed {} --host sumo"
    assert episode_command(row.format(100, 0), 7) == row.format(1, 7)
    assert episode_command("", 7) == ""
