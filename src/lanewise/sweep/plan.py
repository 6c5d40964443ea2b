"""From what is to be varied to the runs of a sweep, each with its arguments for `train`."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lanewise.common.checks import InputError

MOST_RUNS = 10_000
_LONGEST_NAME = 100  # of a folder
_OWN_OPTIONS = ("--out", "--seed", "--resume")


class Run(NamedTuple):
    setting: str  # such as "observer=lidar algo=dqn"
    seed: int
    folder: Path
    arguments: tuple[str, ...]


def plan_runs(shared: Sequence[str], varied: Sequence[str], seeds: int, out: Path) -> list[Run]:
    """Every setting has its first seed before any has its second."""
    axes = [_axis(each) for each in varied]
    given = [each.partition("=")[0] for each in shared] + [f"--{name}" for name, _ in axes]
    if taken := [each for each in given if each in _OWN_OPTIONS]:
        raise InputError(f"a sweep sets {taken[0]} by itself")
    if len(dict(axes)) < len(axes):
        raise InputError("a name is varied twice: list all its values in one --vary")
    if not 1 <= (count := seeds * math.prod(len(values) for _, values in axes)) <= MOST_RUNS:
        raise InputError(f"a sweep has from 1 to {MOST_RUNS:,} runs, not {count:,}")
    runs = []
    for seed, values in itertools.product(range(seeds), itertools.product(*dict(axes).values())):
        choices = list(zip(dict(axes), values, strict=True))
        setting = " ".join(f"{name}={value}" for name, value in choices) or "default"
        own = (word for choice in choices for word in _words(*choice))
        folder = out / _folder_name(setting) / f"seed-{seed}"
        runs.append(Run(setting, seed, folder, (*shared, *own, f"--seed={seed}")))
    return runs


def _axis(text: str) -> tuple[str, list[str]]:
    """The values have commas between them, or are a JSON list."""
    name, _, listed = text.partition("=")
    try:
        items = json.loads(listed) if listed.startswith("[") else listed.split(",")
    except (ValueError, RecursionError):
        raise InputError(f"--vary {text:.80}: the values are no JSON list") from None
    values = [
        each.strip() if isinstance(each, str) else json.dumps(each, separators=(",", ":"))
        for each in items
    ]
    if not (re.fullmatch(r"\w[\w.-]*", name) and values and all(values)):
        raise InputError(f"--vary takes NAME=VALUE,VALUE, such as algo=ppo,dqn, not {text!r:.80}")
    return name, list(dict.fromkeys(values))


def _words(name: str, value: str) -> list[str]:
    option, _, key = name.partition(".")
    if name == "scenario":
        return [value]
    return [f"--{option}={key}={value}" if key else f"--{option}={value}"]


def _folder_name(setting: str) -> str:
    """Settings that differ get folders that differ, on any file system."""
    name = re.sub(r"[^a-z0-9=._,+-]", "-", setting.replace(" ", ","))[:_LONGEST_NAME]
    is_whole = name == setting.replace(" ", ",")
    return name if is_whole else f"{name}-{hashlib.sha256(setting.encode()).hexdigest()[:8]}"
