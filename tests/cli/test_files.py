"""Maps, recordings and scenario files on the command line."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from map_files import opendrive, road
from PIL import Image, ImageColor

from lanewise.cli import parsing
from lanewise.rendering import colors


def count(path, color):
    with Image.open(path) as image:
        return (np.array(image.convert("RGB")) == ImageColor.getrgb(color)).all(axis=-1).sum()


@pytest.mark.parametrize(
    ("line", "picture", "summary"),
    [
        ("highway --set vehicles=5 --set distance=50", "highway.png", "4 lanes, 5 vehicles"),
        ("./123.xodr --set vehicles=3", "123.png", "2 lanes, 3 vehicles, 100 x 8 m"),
        ("tracks.csv --set map=123.xodr", "tracks.png", "2 vehicles, 2 recorded paths"),
        ("[bold]mine[red].toml --lane-ids --out new/a.png", "new/a.png", "2 recorded paths"),
    ],
)
def test_show_draws_a_name_or_a_file(lanewise, line, picture, summary):
    code, out, err = lanewise(f"show {line}")
    assert (code, err) == (0, "")
    assert summary in out and out.endswith(f"Wrote {picture}\n")
    assert all(count(picture, color) > 100 for color in (colors.EGO, colors.GOAL, colors.PLAN))


def test_show_draws_a_map_on_which_no_car_fits(lanewise):
    code, out, err = lanewise("show stub.xodr")
    assert (code, out) == (0, "2 lanes, 0 vehicles, 4 x 8 m. Wrote stub.png\n")
    assert err.startswith("note: only the map is drawn. stub.xodr: the map has no place")
    assert count("stub.png", colors.ASPHALT) > 1000


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("show mergin", "did you mean 'merging'"),
        ("show gone.xodr", "gone.xodr: there is no such file"),
        ("show tracks.csv", "needs its map"),
        ("show 123.xodr --set vehicles=999", "impossible density"),
        ("show 123.xodr --set origin=north", "origin"),
        ("show 123.xodr --set ego.lane=[red]x[/blue]", "no lane '[red]x[/blue]'"),
        ("show merging --seed -1", "seed"),
        ("show merging --out a.jpg", "unknown picture format '.jpg'"),
    ],
)
def test_a_mistake_gets_one_line_and_no_picture(lanewise, tmp_path, line, message):
    before = set(tmp_path.iterdir())
    code, _, err = lanewise(line)
    assert (code, err.count("\n")) == (1, 1)
    assert message in err
    assert set(tmp_path.iterdir()) == before


def test_a_file_that_is_read_twice_warns_once_in_one_line(lanewise, tmp_path):
    scenarios = "--scenario signs.xodr --scenario ./signs.xodr"
    code, _, err = lanewise(f"benchmark {scenarios} --behavior idm --episodes 1 --out out")
    assert code == 0
    assert [line for line in err.splitlines() if "Benchmarking" not in line] == [
        f"warning: {tmp_path.resolve() / 'signs.xodr'}: ignored traffic signs (type 101)"
    ]


def test_drive_takes_a_file(lanewise):
    fields = "--set map=123.xodr --set time_limit=0.4 --set dt=0.2"
    assert lanewise(f"drive tracks.csv --behavior idm --video a.gif {fields}").code == 0
    with Image.open("a.gif") as gif:
        assert (gif.size, gif.n_frames) == ((960, 288), 8)


def test_benchmark_takes_files_and_prints_their_names_as_typed(lanewise):
    names = ["123.xodr", "[bold]mine[red].toml"]
    scenarios = " ".join(f"--scenario {name}" for name in names)
    _, out, _ = lanewise(f"benchmark {scenarios} --behavior idm --episodes 2 --out out")
    assert all(f"{name}, 2 episodes" in out for name in names)
    rows = json.loads(Path("out/summary.json").read_text())["results"]
    assert [row["scenario"] for row in rows] == names


def test_train_mixes_names_and_files(lanewise):
    budget = '--steps 100 --algo {"name":"ppo","num_envs":8} --set time_limit=1 --set dt=0.2'
    code, out, _ = lanewise(f"train merging 123.xodr [bold]mine[red].toml --out run {budget}")
    assert code == 0 and "unseen episodes" in out
    assert Path("run/agent.safetensors").is_file()


def test_names_that_look_like_numbers_stay_text():
    words = ["map=123.xodr", "file=1e3", "ego.lane=1.10", "ego.s=1.10", "origin=[49,8]"]
    assert parsing.assignments(words) == {
        "map": "123.xodr",
        "file": "1e3",
        "ego": {"lane": "1.10", "s": 1.1},
        "origin": [49, 8],
    }


def test_inspect_counts_a_maps_signals(lanewise, write):
    light = '<signal id="1" s="90" type="1000001" orientation="+"/>'
    write(opendrive(road(extra=f"<signals>{light}</signals>")), "lit.xodr")
    counts = json.loads(lanewise("inspect lit.xodr --json")[1])
    found = {name: count for name, count in counts.items() if count}
    assert found == {"lanes": 2, "traffic_lights": 1, "stop_lines_at_lights": 1}
    assert re.search(r"Traffic lights +1", lanewise("inspect lit.xodr")[1])
