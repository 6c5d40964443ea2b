"""A curriculum that is laid down before the run."""

from collections.abc import Mapping, Sequence
from typing import Any

from lanewise.common.checks import InputError
from lanewise.fileio.reading import naming
from lanewise.training.experience.stages import Stage

Schedule = Sequence[Mapping[str, Any]]


def checked_schedule(schedule: object, labels: Sequence[str]) -> list[dict[str, Any]]:
    """As plain data. Each entry has the share of the run at which it will `start`, and changes."""
    if not isinstance(schedule, list | tuple) or not all(isinstance(e, Mapping) for e in schedule):
        raise InputError(f"schedule must be a list of tables, not {schedule!r:.80}")
    checked: list[dict[str, Any]] = []
    for number, entry in enumerate(schedule):
        with naming(f"schedule.{number}"):
            start, changes = entry.get("start"), changes_of(entry)
            if not (isinstance(start, int | float) and 0 <= start < 1):
                raise InputError(
                    f"start is a share of the run, from 0 to below 1, not {start!r:.80}"
                )
            if checked and start <= checked[-1]["start"]:
                raise InputError("start must be later than that of the entry before")
            Stage().changed(changes, labels)
            plain = Stage(**changes).to_dict()
            checked.append({"start": float(start)} | {key: plain[key] for key in changes})
    return checked


def changes_of(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key != "start"}
