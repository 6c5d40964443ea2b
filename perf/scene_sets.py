"""The time and memory that a large set of scenes takes.

Run `python perf/scene_sets.py SOURCES FOLDER`, where SOURCES holds CommonRoad files. It fills
FOLDER/scenes with varied copies of them, and keeps the cache in FOLDER/cache. Whatever is there
already is used again, so remove FOLDER/cache to measure the first read once more. Each measurement
runs in a process of its own.
"""

import argparse
import concurrent.futures
import multiprocessing
import os
import pickle
import re
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

import lanewise as lw

SHAPE_OR_X = re.compile(r"<shape>.*?</shape>|(?<=<x>)[^<]+", re.DOTALL)
LENGTH = re.compile(r"(?<=<length>)[^<]+")


def variant(text: str, number: int, per_map: int) -> str:
    """The scene further east, with longer boxes. `per_map` variants in a row lie at one place."""

    def shifted(found: re.Match[str]) -> str:
        is_shape = found[0].startswith("<")  # whose coordinates are relative to its obstacle
        return found[0] if is_shape else f"{float(found[0]) + number // per_map:.6f}"

    text = SHAPE_OR_X.sub(shifted, text)
    text = LENGTH.sub(lambda found: f"{float(found[0]) + number / 10_000:.6f}", text)
    return f"{text}<!-- variant {number} -->\n"


def generate(sources: Path, folder: Path, count: int) -> None:
    """Of every other source, all variants have maps of their own. Of the rest, four share one."""
    originals = [(path, path.read_text("utf-8")) for path in sorted(sources.glob("*.xml"))]
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        number, which = divmod(index, len(originals))
        source, text = originals[which]
        if not (path := folder / f"{index:06}_{source.name}").exists():
            path.write_text(variant(text, number, per_map=4 if which % 2 else 1), "utf-8")


def peak_memory() -> str:
    unit = 1 if sys.platform == "darwin" else 1024
    return f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.2f} GB"


def timed_opening(folder: Path, title: str) -> lw.Scenario:
    warnings.simplefilter("ignore")  # of what the files hold and we leave out
    wall, cpu = time.perf_counter(), time.process_time()
    scenes = lw.make_scenario(folder)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{title:24}{cpu:.1f} s of CPU, {wall:.1f} s in all, {peak_memory()}", flush=True)
    return scenes


def read_first(folder: Path) -> None:
    timed_opening(folder, "first read")


def open_and_visit(folder: Path) -> None:
    scenes = timed_opening(folder, "opening, once cached")
    count = len(scenes.labels)
    for title in ("first visit of a scene", "second visit"):
        times = np.empty(count)
        for seed in range(count):
            start = time.process_time()
            scenes.scene_for(seed)
            times[seed] = (time.process_time() - start) * 1e3
        figures = f"mean {times.mean():.2f} ms, median {np.median(times):.3f} ms"
        print(f"{title:24}{figures}, {np.mean(times > 0.2):.0%} loaded, {peak_memory()}")
    start = time.process_time()
    for _ in range(100_000):
        scenes.scene_for(0)
    print(f"{'a scene in memory':24}{(time.process_time() - start) * 10:.2f} µs")
    print(f"{'a pickle':24}{len(pickle.dumps(scenes))} bytes")


def train(folder: Path) -> None:
    warnings.simplefilter("ignore")
    start, reported = time.perf_counter(), []
    with tempfile.TemporaryDirectory() as out:
        callbacks = [lambda _: reported.append(time.perf_counter() - start)]
        result = lw.train(folder, out, seconds=120, callbacks=callbacks, progress=False)
    figures = f"first report after {reported[0]:.1f} s, {result['steps']:,} steps in 120 s"
    print(f"{'training':24}{figures}, {peak_memory()}")


def in_new_process(task: Callable[[Path], None], folder: Path) -> None:
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(task, folder).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scenes", type=int, default=10_000)
    options = parser.parse_args()

    scenes, cache = options.folder / "scenes", options.folder / "cache"
    generate(options.sources, scenes, options.scenes)
    os.environ["LANEWISE_CACHE"] = str(cache)
    in_new_process(read_first, scenes)
    in_new_process(open_and_visit, scenes)
    in_new_process(train, scenes)
    for title, folder in (("the scenes' files", scenes), ("the cache", cache)):
        print(f"{title:24}{sum(each.stat().st_size for each in folder.iterdir()) / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
