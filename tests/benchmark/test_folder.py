"""Whatever else happens in a benchmark's folder, its finished episodes are not lost."""

import resource

import pytest
from benchmarks import benchmark

import lanewise as lw


def driven_by(folder, **options):
    """The seeds that a benchmark drives. It is interrupted at the seventh."""
    (folder / "interrupt").touch()
    (folder / "log").write_text("")
    behaviors = {"it": f"planners:Logged(folder={str(folder)!r})"}
    short = {"s": lw.make_scenario("merging", time_limit=0.4)}
    with pytest.raises(KeyboardInterrupt):
        benchmark(short, behaviors, folder / "out", episodes=9, **options)
    return [*map(int, (folder / "log").read_text().split())]


def test_another_benchmark_leaves_an_interrupted_one_resumable(tmp_path):
    assert driven_by(tmp_path) == [*range(7)]
    assert driven_by(tmp_path, seed=6) == [6]  # its journal is empty
    benchmark(["exit"], ["idm"], tmp_path / "out", episodes=1)
    assert len([*tmp_path.glob("out/unfinished-*")]) == 1
    assert driven_by(tmp_path) == [6]


def test_a_folder_takes_one_benchmark_at_a_time(tmp_path):
    def intrude(views):
        with pytest.raises(ValueError, match="in use by a benchmark that is still going"):
            benchmark(["exit"], ["mobil"], tmp_path, episodes=1)
        return 1

    [row], _ = benchmark(["merging"], ["idm"], tmp_path, episodes=1, metrics={"tried": intrude})
    assert (row["behavior"], float(row["tried"])) == ("idm", 1)
    assert {each.name for each in tmp_path.iterdir()} == {
        "episodes.csv",
        "report.html",
        "summary.json",
    }


def test_a_full_disk_keeps_the_episodes_and_says_so(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"Free some space.*same command goes on") as raised:
            driven_by(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Delete" not in str(raised.value)
    assert driven_by(tmp_path)[0] > 0


def test_only_a_damaged_journal_is_to_be_deleted(tmp_path):
    driven_by(tmp_path)
    [journal] = tmp_path.glob("out/unfinished-*")
    journal.write_bytes(b"not a database" * 100)
    with pytest.raises(OSError, match="Delete it to start afresh"):
        driven_by(tmp_path)
