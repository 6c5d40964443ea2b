import sys

import numpy as np
import pytest
from benchmarks import benchmark, untimed
from stored import FORMAT_1

import lanewise as lw
from lanewise.benchmark import trajectories

parquet = pytest.importorskip("pyarrow.parquet")
NAME = "trajectories.parquet"
SHORT = {"s": {"name": "merging", "time_limit": 1}}


def recorded(folder, **wanted):
    rows = parquet.read_table(folder / NAME).to_pylist()
    return [row for row in rows if wanted.items() <= row.items()]


def test_the_rows_are_every_road_user_at_every_step(tmp_path, monkeypatch):
    monkeypatch.setattr(trajectories, "_ROW_GROUP", 100)
    scenario, first = lw.make_scenario("town", network=1, time_limit=1), 2**64 - 6
    options = {"episodes": 6, "seed": first}
    rows, _ = benchmark({"é": scenario}, ["idm"], tmp_path, trajectories=True, **options)
    assert parquet.ParquetFile(tmp_path / NAME).num_row_groups == 6
    world, expected = scenario.world(first + 5), []
    world.set_behavior(world.ego_id, lw.load_behavior("idm"))
    for _ in range(int(rows[5]["steps"]) + 1):
        for id in world.vehicle_ids:
            figures = [*world.state(id), *world.observe(id).ego_body]
            ends = [id == world.ego_id, "town"]
            expected.append(["é", "idm", first + 5, id, world.kind(id), *figures, *ends])
        world.step(scenario.dt)
    assert [[*row.values()] for row in recorded(tmp_path, seed=first + 5)] == expected
    plain, _ = benchmark({"é": scenario}, ["idm"], tmp_path, **options)
    assert untimed(plain) == untimed(rows)
    assert not (tmp_path / NAME).exists()  # since it is not of the last run


def test_todays_file_has_the_columns_of_the_fixture(tmp_path):
    benchmark(SHORT, ["constant"], tmp_path, episodes=1, trajectories=True)
    old, new = (parquet.read_table(folder / NAME) for folder in (FORMAT_1, tmp_path))
    assert [*old.schema] == [*new.schema][: len(old.schema)]
    assert {x.schema.metadata[b"lanewise.trajectories.format"] for x in (old, new)} == {b"1"}
    assert old["x"].to_pylist() == pytest.approx(new["x"].to_pylist(), abs=1e-3)


@pytest.mark.parametrize(
    ("fault", "workers"), [("raises", 0), pytest.param("crashes", 2, marks=pytest.mark.spawning)]
)
def test_the_steps_before_an_error_are_kept(tmp_path, fault, workers):
    behaviors = {"faulty": f"planners:Faulty(fault={fault})", "sound": "planners:Cautious"}
    benchmark(SHORT, behaviors, tmp_path, episodes=2, workers=workers, trajectories=True)
    faulty, sound = (recorded(tmp_path, behavior=x, seed=1, is_ego=True) for x in behaviors)
    assert [row["t"] for row in faulty] == pytest.approx([0, 0.2, 0.4])
    assert [row["x"] for row in faulty] == [row["x"] for row in sound[:3]]


def test_a_resumed_run_has_the_trajectories_of_before_the_interruption(tmp_path):
    def run(name):
        behaviors = {"it": f"planners:Logged(folder={str(tmp_path)!r})"}
        benchmark(SHORT, behaviors, tmp_path / name, episodes=8, trajectories=True)
        return recorded(tmp_path / name)

    (tmp_path / "interrupt").touch()
    with pytest.raises(KeyboardInterrupt):
        run("cut")
    assert [each.suffix for each in (tmp_path / "cut").iterdir()] == [".sqlite"]
    (tmp_path / "interrupt").unlink()
    resumed = run("cut")
    assert (tmp_path / "log").read_text().split()[6:9] == ["6", "6", "7"]
    assert resumed == run("whole")


def test_a_host_has_trajectories_too(tmp_path):
    options = {"host": "toy_simulator:Approach", "episodes": 1, "trajectories": True}
    rows, _ = benchmark(["a"], ["idm", "host"], tmp_path, **options)
    for row in rows:
        ego = recorded(tmp_path, behavior=row["behavior"], is_ego=True)
        assert len(ego) == int(row["steps"]) + 1
        speeds = [each["speed"] for each in ego[1:]]
        assert np.mean(speeds) == pytest.approx(float(row["mean_speed"]), rel=1e-5)


def test_another_file_of_that_name_is_neither_replaced_nor_removed(tmp_path):
    (tmp_path / NAME).write_text("mine")
    with pytest.raises(ValueError, match="is not a benchmark's result"):
        benchmark(SHORT, ["idm"], tmp_path, episodes=1, trajectories=True)
    benchmark(SHORT, ["idm"], tmp_path, episodes=1)
    assert (tmp_path / NAME).read_text() == "mine"


def test_without_pyarrow_nothing_is_begun(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match=r"pip install '\.\[parquet\]'"):
        benchmark(SHORT, ["idm"], tmp_path / "out", trajectories=True)
    assert not (tmp_path / "out").exists()
