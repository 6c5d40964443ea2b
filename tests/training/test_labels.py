"""Results and logs name each scenario as it was given."""

import csv
import os

import pytest
from learners import train_briefly
from map_files import opendrive, road

import lanewise as lw
from lanewise.envs.spec import EnvSpec

SHORT = 'format = 1\nname = "merging"\ntime_limit = 1'


def test_files_go_by_their_names_and_namesakes_by_their_paths(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    for folder in "ab":
        (tmp_path / folder).mkdir()
        write(SHORT, f"{folder}/rain.toml")
    write(SHORT, "a/night.toml")
    write('format = 1\nscenes = ["merging", "onramp"]', "both.toml")
    write(opendrive(road()), "town.xodr")
    write("track_id,timestamp_ms,x,y,length,width\n1,0,10,-2,4,2\n1,4000,50,-2,4,2", "cars.csv")
    tracks = lw.make_scenario("cars.csv", map="town.xodr", dt=0.2)
    given = ["a/rain.toml", "b/rain.toml", "a/night.toml", "both.toml", tracks, "exit", "exit"]
    labels = EnvSpec.of(given, "macro", "frenet", None, {}).labels()
    assert labels == [*given[:2], "night.toml", "both.toml", "cars.csv", "exit (1)", "exit (2)"]


def test_a_resumed_run_keeps_its_labels_even_if_they_are_latin_1(tmp_path, write):
    try:
        files = [write(SHORT, name) for name in ("rain.toml", os.fsdecode(b"stra\xdfe.toml"))]
    except OSError:
        pytest.skip("this file system takes only Unicode names")
    first = train_briefly(tmp_path / "run", scenario=files, steps=16)
    second = lw.train(out=tmp_path / "run", resume=True, steps=200, progress=False)
    assert [*first["scenarios"]] == [*second["scenarios"]] == ["rain.toml", r"stra\udcdfe.toml"]
    with (tmp_path / "run" / "progress.csv").open(encoding="utf-8") as file:
        assert {row["scenario"] for row in csv.DictReader(file)} == {"all", *first["scenarios"]}
