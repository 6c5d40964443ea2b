"""No temporary file stays behind, however a process ends."""

import os
import signal
import subprocess
import sys
import tempfile

import pytest
from benchmarks import benchmark

from lanewise.fileio.files import replacing
from lanewise.fileio.temporaries import remove_leftovers

WRITER = """
import pathlib, sys
from lanewise.fileio.files import replacing

with replacing(pathlib.Path("result.txt")) as temporary:
    temporary.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""
HOST = """
import os, signal, tempfile
import lanewise as lw

class Messy(lw.HostScenario):
    dt = 0.2

    def __init__(self, name):
        super().__init__(name)
        self.folder = tempfile.TemporaryDirectory()

    def reset(self, seed, own_driver):
        os.kill(os.getppid(), signal.SIGHUP)
        signal.pause()

    def step(self): ...
"""


def names_in(folder):
    return [each.name for each in folder.iterdir()]


@pytest.mark.spawning
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_a_write_leaves_the_old_file_and_no_other(tmp_path, sent):
    (tmp_path / "result.txt").write_text("old")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        remove_leftovers(tmp_path)
        assert len(names_in(tmp_path)) == 2  # it is still in use
        process.send_signal(sent)
        assert process.wait() == -sent
    if sent == signal.SIGKILL:
        remove_leftovers(tmp_path)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"result.txt": "old"}


def test_a_programs_own_handling_of_signals_stays(tmp_path):
    caught, usual = [], signal.getsignal(signal.SIGHUP)
    before = signal.signal(signal.SIGTERM, lambda number, _: caught.append(number))
    try:
        with replacing(tmp_path / "a.txt"):
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert (caught, names_in(tmp_path)) == ([signal.SIGTERM], ["a.txt"])
    assert signal.getsignal(signal.SIGHUP) == usual


@pytest.mark.spawning
def test_a_killed_worker_leaves_no_files(tmp_path, monkeypatch):
    class Messy:
        def Plan(self, dt, world):
            (tmp_path / "made").write_text(tempfile.mkdtemp())
            os.kill(os.getpid(), signal.SIGKILL)

    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    [row], _ = benchmark(["merging"], {"it": Messy()}, tmp_path / "out", episodes=1, workers=1)
    assert "signal 9" in row["cause"]
    assert (tmp_path / "made").read_text().startswith(str(temporary))
    assert names_in(temporary) == []


@pytest.mark.spawning
def test_a_hangup_leaves_no_files_of_a_host(tmp_path):
    (tmp_path / "mine.py").write_text(HOST)
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "lanewise", "benchmark", "--host", "mine:Messy"]
    command += ["--scenario", "any", "--behavior", "idm", "--out", "out"]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # even under nohup
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, names_in(temporary)) == (-signal.SIGHUP, [])
    assert done.stderr.endswith("Interrupted. The same command goes on from here.\n")
