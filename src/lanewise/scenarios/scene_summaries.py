"""What a set has to know of all its scenes before it loads any, kept in the disk cache."""

import collections
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.fileio.cache import Entry, code_digest, file_digest, make_key, read_entry, write_entry
from lanewise.fileio.reading import collecting_omissions
from lanewise.policies.agent_file import agent_path
from lanewise.scenarios.files import with_paths
from lanewise.scenarios.scene import Scene
from lanewise.scenarios.scene_sources import SceneSource

SILENT_SECONDS = 0.5  # reading that ends sooner shows no progress
_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_REDRAWS = 5.0, 0.2
_MOST_FAULTS = 5  # named in one error; a bad field would be a fault of every scene


class SceneSummary(NamedTuple):
    """The scene's attributes of these names, and what its files hold that is ignored."""

    dt: float
    substeps: int
    time_limit: float
    observation_noise: float
    action_noise: float
    action_delay: int
    slots: int
    seats: int
    omissions: list[str]


def summarise(
    sources: Sequence[SceneSource], title: str, keep: Callable[[int, Scene], None]
) -> list[SceneSummary]:
    """Raises for the scenes that cannot be made, and warns once of all that the files ignore.

    `keep` is given the number and the scene of those that had to be made for their summary.
    """
    summaries, faults = [], []
    progress = _Progress(title, len(sources))
    engine = make_key(code_digest("**/*.py"), file_digest(core.__file__))
    try:
        for number, source in enumerate(sources):
            key = _key_of(source, engine)
            if key and (entry := read_entry(key)):
                summaries.append(SceneSummary(*entry.fields))
                continue
            progress.show(number, source.label)
            try:
                with collecting_omissions() as omissions:
                    scene = source.make()
            except InputError as error:
                faults.append(str(error))
                if len(faults) == _MOST_FAULTS:
                    break
                continue
            values = [getattr(scene, name) for name in SceneSummary._fields[:-1]]
            summaries.append(SceneSummary._make([*values, list(omissions.places())]))
            if key and key == _key_of(source, engine):  # or a file was edited meanwhile
                write_entry(key, Entry(summaries[-1]))
            keep(number, scene)
    finally:
        progress.finish(len(summaries))
    if faults:
        more = ["The scenes after these were not tried."] * (len(faults) == _MOST_FAULTS)
        raise InputError("\n".join([*dict.fromkeys(faults), *more]))
    _warn_of_omissions(sources, summaries, title)
    return summaries


def _key_of(source: SceneSource, engine: str) -> str | None:
    """It is None if a file cannot be read, which making the scene then explains."""

    def content(path: str | Path) -> str:
        return Path(path).suffix + file_digest(agent_path(path))  # which looks into a run's folder

    try:
        fields = [with_paths(each, content) for each in (source.fields or {}, source.changes)]
        return make_key(engine, source.file and content(source.file), fields)
    except (InputError, OSError):
        return None


def _warn_of_omissions(
    sources: Sequence[SceneSource], summaries: Sequence[SceneSummary], title: str
) -> None:
    labels = collections.defaultdict(list)
    for source, summary in zip(sources, summaries, strict=True):
        for what in summary.omissions:
            labels[what].append(source.label)
    parts = [
        f"{what} (in {first}{f' and {len(others):,} more' if others else ''})"
        for what, (first, *others) in labels.items()
    ]
    if parts:
        warnings.warn(f"{title}: ignored {'; '.join(parts)}", stacklevel=6)  # at the user's call


class _Progress:
    """A line on standard error. A terminal's is redrawn, and a log gets a new one now and then."""

    def __init__(self, title: str, total: int) -> None:
        self._title, self._total = title, total
        self._is_terminal = bool(sys.stderr and sys.stderr.isatty())
        self._due = time.monotonic() + SILENT_SECONDS
        self._is_shown = False

    def show(self, done: int, label: str) -> None:
        if (now := time.monotonic()) >= self._due:
            pause = _SECONDS_BETWEEN_REDRAWS if self._is_terminal else _SECONDS_BETWEEN_LINES
            self._due, self._is_shown = now + pause, True
            self._write(f"reading scene {done + 1:,} of {self._total:,}, {label}", is_last=False)

    def finish(self, done: int) -> None:
        if self._is_shown:
            self._write(f"read {done:,} of {self._total:,} scenes", is_last=True)

    def _write(self, status: str, is_last: bool) -> None:
        erase = "\r\x1b[K" if self._is_terminal else ""
        end = "" if self._is_terminal and not is_last else "\n"
        print(f"{erase}{self._title}: {status}", end=end, file=sys.stderr, flush=True)
