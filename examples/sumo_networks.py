"""Write irregular road networks with SUMO's generator, as more roads to train on.

    python examples/sumo_networks.py networks --count 80

They have what `town` lacks: acute turns, U-turns, wide junctions without signs, and junctions that
nearly touch. Each of four folders gets `count` of them. It needs the extra `sumo`.
"""

import argparse
import random
import subprocess
from pathlib import Path

import sumo

FOLDERS = ("a", "b", "c", "d")
Options = dict[str, object]  # of netgenerate, in metres, seconds and degrees


def grid(draw: random.Random) -> Options:
    length = draw.choice([50, 70, 100, 130])
    return {
        "grid": True,
        "grid.x-number": draw.randint(2, 3),
        "grid.y-number": 2,
        "grid.length": length,
        "grid.attach-length": draw.choice([60, 100]),
        "perturb-x": length / 5,
        "perturb-y": length / 5,
    }


def spider_web(draw: random.Random) -> Options:
    return {
        "spider": True,
        "spider.arm-number": draw.randint(4, 5),
        "spider.circle-number": 1,
        "spider.space-radius": draw.choice([70, 100]),
        "spider.attach-length": 60,
        "perturb-x": 12,
        "perturb-y": 12,
    }


def random_streets(draw: random.Random) -> Options:
    return {
        "rand": True,
        "rand.iterations": draw.randint(8, 14),
        "rand.min-distance": draw.choice([25, 45, 60]),
        "rand.max-distance": draw.choice([90, 140]),
        "rand.min-angle": draw.choice([45, 60]),
        "rand.bidi-probability": draw.choice([0.7, 1, 1]),
    }


def lanes_and_junctions(draw: random.Random) -> Options:
    has_crossings = draw.random() < 0.3
    return {
        "default.lanenumber": draw.choice([1, 1, 2, 2, 3]),
        "random-lanenumber": draw.random() < 0.6,
        "default.lanewidth": draw.choice([3, 3.2, 3.2, 3.5]),
        "default.speed": draw.choice([8.33, 13.89, 13.89, 16.67]),
        "turn-lanes": draw.choice([0, 0, 1]),
        "turn-lanes.length": 30,
        "lefthand": draw.random() < 0.2,
        "default.priority": 3,
        "random-priority": True,
        "default-junction-type": draw.choice(
            ["priority", "priority", "priority", "priority_stop", "right_before_left"]
        ),
        "junctions.join": draw.random() < 0.5,
        "junctions.join-dist": 25,
        "no-turnarounds": draw.random() < 0.5,
        "tls.guess": draw.random() < 0.4,
        "tls.guess.threshold": 60,
        "tls.cycle.time": 50,
        "sidewalks.guess": has_crossings,
        "crossings.guess": has_crossings,
    }


def write_network(seed: int, path: Path) -> None:
    draw = random.Random(seed)
    streets = draw.choice([grid, grid, spider_web, random_streets, random_streets])
    options = streets(draw) | lanes_and_junctions(draw) | {"seed": seed, "output-file": path}
    program = Path(sumo.SUMO_HOME, "bin", "netgenerate")
    words = [f"--{name}={value}" for name, value in options.items()]
    subprocess.run([program, "--no-warnings", *words], check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=80)
    arguments = parser.parse_args()
    for seed in range(len(FOLDERS) * arguments.count):
        folder = arguments.out / FOLDERS[seed % len(FOLDERS)]
        folder.mkdir(parents=True, exist_ok=True)
        write_network(seed, folder / f"{seed}.net.xml")
    print(f"Wrote {arguments.count} networks into each of {arguments.out}/{', '.join(FOLDERS)}.")
