"""The time to load an OpenDRIVE map beside the time to parse its XML, and for ten times the map.

Run `python perf/loading.py Town04.xodr` on an idle machine. The tasks take turns, round after
round, because a machine's speed drifts; each ratio is the median of the rounds' ratios.
"""

import argparse
import copy
import gc
import os
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import lanewise as lw

COPIES = 10
ID_ATTRIBUTES = {
    "road": ["id", "junction"],
    "junction": ["id"],
    "predecessor": ["elementId"],
    "successor": ["elementId"],
    "connection": ["incomingRoad", "connectingRoad", "linkedRoad"],
    "priority": ["high", "low"],
}


def write_tiled(source: Path, target: Path) -> None:
    """Copies of a map side by side, each with its own ids."""
    west, _, east, _ = lw.load_map(source).drivable_area.bounds
    root = ElementTree.parse(source).getroot()
    originals = root.findall("road") + root.findall("junction")
    for tile in range(1, COPIES):
        copies = copy.deepcopy(originals)
        for element in (each for part in copies for each in part.iter()):
            for name in ID_ATTRIBUTES.get(element.tag, []):
                if element.get(name, "-1") != "-1":
                    element.set(name, f"{tile}.{element.get(name)}")
            if element.tag == "geometry":
                element.set("x", str(float(element.attrib["x"]) + tile * (east - west + 50)))
        root.extend(copies)
    ElementTree.ElementTree(root).write(target, encoding="utf-8")


def seconds(task: Callable[[Path], object], path: Path) -> float:
    gc.collect()
    start = time.process_time()
    result = task(path)
    elapsed = time.process_time() - start
    del result  # freeing it is not timed
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    os.environ["LANEWISE_CACHE"] = "off"
    warnings.simplefilter("ignore")  # of what the map holds and we leave out

    with tempfile.TemporaryDirectory() as folder:
        tiled = Path(folder) / "tiled.xodr"
        write_tiled(options.map, tiled)
        tasks = [(ElementTree.parse, options.map), (lw.load_map, options.map), (lw.load_map, tiled)]
        rounds = [[seconds(*task) for task in tasks] for _ in range(options.rounds)]

    parse, load, larger = map(statistics.median, zip(*rounds, strict=True))
    over_parse = statistics.median(each[1] / each[0] for each in rounds)
    over_load = statistics.median(each[2] / each[1] for each in rounds)
    print(f"ElementTree.parse    {parse:6.3f} s")
    print(f"load_map             {load:6.3f} s, {over_parse:.1f} times the parse")
    print(f"load_map, {COPIES} copies  {larger:6.3f} s, {over_load:.1f} times one copy")


if __name__ == "__main__":
    main()
