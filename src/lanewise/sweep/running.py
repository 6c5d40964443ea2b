"""Carries out a sweep's runs, each as a process of `lanewise train`, here or on a Ray cluster."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent import futures
from pathlib import Path
from typing import Any

from lanewise.common.ray_connection import connected_ray
from lanewise.fileio.files import make_folder, replacing
from lanewise.sweep.plan import Run
from lanewise.training.run.folder import RunFolder

LOG, COMMAND = "log.txt", "command.txt"  # in a run's folder; the second once it has finished

Files = dict[str, bytes]  # by their paths within a folder
Outcomes = Iterator[tuple[Run, str | None]]  # each run as it ends, with the cause if it has failed


def is_finished(run: Run) -> bool:
    command = run.folder / COMMAND
    if not (command.is_file() and command.read_bytes() == _command(run.arguments)):
        return False
    return bool(RunFolder(run.folder).read_record().get("result"))


def run_here(runs: Sequence[Run], workers: int, threads: int) -> Outcomes:
    """Ctrl-C reaches the runs too, and each writes a checkpoint."""
    pool = futures.ThreadPoolExecutor(workers)
    try:
        running = {pool.submit(_train, run.arguments, run.folder, threads): run for run in runs}
        yield from ((running[each], each.result()) for each in futures.as_completed(running))
    finally:
        pool.shutdown(cancel_futures=True)


def run_on_ray(runs: Sequence[Run], address: str, threads: int) -> Outcomes:
    """A run's files travel to its node and back, so the nodes need share no folder."""
    with connected_ray(address) as ray:
        task = ray.remote(num_cpus=threads)(_train_on_node)
        running: dict[Any, Run] = {
            task.remote(run.arguments, _files_in(run.folder), threads, Path.cwd()): run
            for run in runs
        }
        while running:
            [done], _ = ray.wait([*running])
            run, (cause, files) = running.pop(done), ray.get(done)
            _write_files(run.folder, files)
            yield run, cause


def _train(
    arguments: Sequence[str], folder: Path, threads: int, start: Path | None = None
) -> str | None:
    """Returns the last line of its output if it fails."""
    make_folder(folder)
    (folder / COMMAND).unlink(missing_ok=True)
    program = [sys.executable, "-m", "lanewise", "train", f"--out={folder.resolve()}", "--resume"]
    with (folder / LOG).open("ab") as log:
        code = subprocess.call(
            [*program, f"--threads={threads}", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=start,
            env=os.environ | {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"},
        )
    if code:
        lines = (folder / LOG).read_text(errors="replace").strip().splitlines()
        return lines[-1].removeprefix("error: ") if lines and code > 0 else f"exit status {code}"
    _write_files(folder, {COMMAND: _command(arguments)})
    return None


def _train_on_node(
    arguments: Sequence[str], files: Files, threads: int, start: Path
) -> tuple[str | None, Files]:
    with tempfile.TemporaryDirectory() as folder:
        _write_files(Path(folder), files)
        cause = _train(arguments, Path(folder), threads, start if start.is_dir() else None)
        return cause, _files_in(Path(folder))


def _command(arguments: Sequence[str]) -> bytes:
    return os.fsencode(shlex.join(["lanewise", "train", *arguments]) + "\n")


def _files_in(folder: Path) -> Files:
    """Of the checkpoints, the newest alone. The mark of a finished run comes last."""
    older = RunFolder(folder).checkpoints()[1:]
    paths = [each for each in folder.rglob("*") if each.is_file() and each not in older]
    paths.sort(key=lambda each: each.name == COMMAND)
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in paths}


def _write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)
