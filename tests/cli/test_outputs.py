"""A command replaces its own earlier output and nothing else, and says why it cannot write."""

import errno
import os
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from stored import FORMAT_1

import lanewise as lw
from lanewise.cli.errors import message_of

DRIVE = "drive merging --behavior idm --set time_limit=0.2 --video"
BENCHMARK = "benchmark --scenario merging --behavior idm --episodes 1 --workers 0 --out ."
WRITERS = [
    ("show 123.xodr", "123.png"),
    ("plot run", "curves.png"),
    ("plot run --out a.pdf", "a.pdf"),
    ("plot run --out a.svg", "a.svg"),
    (f"{DRIVE} a.gif", "a.gif"),
    (f"{DRIVE} a.mp4", "a.mp4"),
    ("export run --onnx a.onnx", "a.onnx"),
    (BENCHMARK, "episodes.csv"),
    (BENCHMARK, "summary.json"),
    (BENCHMARK, "report.html"),
]


@pytest.fixture(autouse=True)
def run(tmp_path):
    shutil.copytree(FORMAT_1 / "runs" / "fqf", tmp_path / "run")


def contents():
    return {each: each.read_bytes() for each in Path().rglob("*") if each.is_file()}


@pytest.mark.parametrize(("line", "name"), WRITERS)
def test_only_a_commands_own_output_is_replaced(lanewise, line, name):
    path = Path(name)
    if path.suffix in (".png", ".gif", ".pdf"):
        Image.new("RGB", (960, 288)).save(path)
    else:
        path.write_text("my notes on lanewise")
    before = contents()
    code, _, err = lanewise(line)
    assert (code, err.count("\n"), contents()) == (1, 1, before)
    assert f"{name} exists, and is not" in err

    path.write_bytes(b"")  # as from mktemp
    assert lanewise(line).code == 0
    first = path.stat()
    assert lanewise(line).code == 0
    assert first.st_size > 0 and path.stat().st_ino != first.st_ino


@pytest.mark.parametrize("name", ["run/agent.safetensors", "run/config.json", "123.xodr", "run"])
def test_export_spares_its_input_and_other_files(lanewise, name):
    before = contents()
    code, _, err = lanewise(f"export run --onnx {name}")
    assert (code, contents()) == (1, before)
    assert err.startswith(f"error: {name} ")


def test_a_scenario_is_saved_only_over_a_scenario(lanewise):
    scenario, config = lw.make_scenario("merging", time_limit=3), Path("run/config.json")
    before = config.read_bytes()
    with pytest.raises(ValueError, match="is not a scenario file"):
        scenario.save(config)
    assert config.read_bytes() == before
    Path("mine.json").write_text('{"map": "123.xodr", "format": 1}')
    scenario.save("mine.json")
    assert lw.make_scenario("mine.json").time_limit == 3


def test_a_benchmark_spares_the_scenario_file_that_it_changes(lanewise):
    lw.make_scenario("merging", time_limit=3).save("scenarios/1.json")
    line = BENCHMARK.replace("merging", "scenarios/1.json --set time_limit=1")
    assert [lanewise(line).code for _ in range(2)] == [0, 0]
    limits = {each.name: lw.make_scenario(each).time_limit for each in Path("scenarios").iterdir()}
    assert limits == {"1.json": 3, "1_2.json": 1}
    assert "scenarios/1_2.json" in Path("summary.json").read_text()


@pytest.mark.parametrize(
    ("line", "name"),
    [
        *WRITERS[:7:2],
        WRITERS[5],
        ("record merging --behavior idm --episodes 1 --out a.bin", "a.bin"),
    ],
)
def test_a_write_that_fails_names_the_file_and_leaves_nothing(lanewise, line, name):
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        code, _, err = lanewise(line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (code, contents()) == (1, before)
    assert err.splitlines()[-1].startswith(f"error: {name}: ")


def test_a_read_only_folder_is_not_blamed_on_a_temporary_file(lanewise, monkeypatch):
    def refuse(path, **_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))

    monkeypatch.setattr(Path, "touch", refuse)  # root may write anywhere else
    assert lanewise(f"{DRIVE} a.gif").err == "error: a.gif: Read-only file system\n"


def test_lack_of_memory_gets_a_line_and_a_bug_keeps_its_traceback():
    for allocate in (np.empty, torch.empty):
        with pytest.raises((MemoryError, RuntimeError)) as raised:
            allocate(2**56)
        assert message_of(raised.value).startswith("there is not enough memory")
    assert message_of(RuntimeError("a bug")) is None
