"""The keys of the results, and what happens when a custom metric has the name of one.

A name that was free in release 0.1.0 stays free. If a user's metric is called `score`, the files
have that under `score`, and the built-in value under `lanewise.score`. In memory it is the other
way round: `score` is the built-in value, and the user's is `custom.score`. So only the code that
writes and reads the files has to know.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from lanewise.benchmark.metrics import METRICS

BUILT_IN_PREFIX, _CUSTOM_PREFIX = "lanewise.", "custom."  # no metric's name has a dot

_FIRST_COLUMNS = ("scenario", "behavior", "seed", "outcome", "steps")
_ORIGIN = ("scene", "network", "start")
RESERVED_NAMES = {*_FIRST_COLUMNS, "cause", "episodes", "intervals", "errors", "command"} | {
    word for metric in METRICS if not metric.is_new for word in (metric.name, metric.key)
}
_SHARED_NAMES = {*_ORIGIN, "units", "grouped_by", "finished", "when_finished"} | {
    word for metric in METRICS if metric.is_new for word in (metric.name, metric.key)
}


def custom_key(name: str) -> str:
    """The key in memory of the custom metric with this name."""
    return _CUSTOM_PREFIX + name if name in _SHARED_NAMES else name


def stored_key(key: str, custom_names: Collection[str]) -> str:
    """What the files call a key."""
    is_taken = key in _SHARED_NAMES and key in custom_names
    return BUILT_IN_PREFIX + key if is_taken else key.removeprefix(_CUSTOM_PREFIX)


def episode_columns(custom_names: Iterable[str]) -> list[str]:
    """The keys in memory of the columns of episodes.csv. Those of release 0.1.0 come first."""
    measured = [metric for metric in METRICS if metric.kind != "outcome"]
    old, new = ([each.name for each in measured if each.is_new == flag] for flag in (False, True))
    return [*_FIRST_COLUMNS, *old, "cause", *map(custom_key, custom_names), *_ORIGIN, *new]


def stored_summary(summary: Mapping[str, Any], custom_names: Collection[str]) -> dict[str, Any]:
    """With the keys that summary.json has."""
    return _renamed(summary, lambda key: stored_key(key, custom_names))


def summary_in_memory(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `stored_summary`."""
    custom_names = [key for key, fields in stored["metrics"].items() if fields["title"] == key]
    keys = {stored_key(key, custom_names): key for key in _SHARED_NAMES}
    keys |= {name: custom_key(name) for name in custom_names}
    return _renamed(stored, lambda key: keys.get(key, key))


def _renamed(summary: Mapping[str, Any], rename: Callable[[str], str]) -> dict[str, Any]:
    def renamed(fields: Mapping[str, Any]) -> dict[str, Any]:
        return {rename(key): value for key, value in fields.items()}

    def renamed_row(row: Mapping[str, Any]) -> dict[str, Any]:
        """Its dicts, such as `intervals`, are by metric too."""
        return {k: renamed(v) if isinstance(v, dict) else v for k, v in renamed(row).items()}

    rows = {name: [*map(renamed_row, summary[name])] for name in ("results", "overall")}
    return {**summary, **rows, "metrics": renamed(summary["metrics"])}
