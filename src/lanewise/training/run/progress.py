"""A run's figures over time: progress.csv, and the same as TensorBoard events."""

import csv
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from lanewise.fileio.files import replacing, spreadsheet_text
from lanewise.rewards.reward import COST_WEIGHTS, MEAN_COSTS
from lanewise.training.run.folder import RunFolder
from lanewise.world.outcome import Outcome

FIGURES = ("episodes", "mean_return", *(f"{each}_rate" for each in Outcome))
LOSSES = ("policy_loss", "value_loss", "fraction_loss", "entropy", "temperature", "clipped_share")
# Only a run with limits has these.
COSTS, WEIGHTS = tuple(MEAN_COSTS.values()), tuple(COST_WEIGHTS.values())
COLUMNS = ("steps", "seconds", "phase", "scenario", *FIGURES, *LOSSES, *COSTS, *WEIGHTS)
POOLED = "all"  # stands for the scenario in rows that count the episodes of several

Report = Mapping[str, Any]


class ProgressLog:
    def __init__(self, folder: RunFolder, reports: list[Report], steps: int) -> None:
        """Goes on after `reports`, and drops what an interrupted run logged past `steps`."""
        self.reports = reports
        self._folder = folder
        self._events = folder.path / f"events.out.tfevents.{time.time():.6f}"
        restart = Event(step=steps + bool(reports), session_log=SessionLog(status=SessionLog.START))
        self._write_events(Event(file_version="brain.Event:2"), restart)
        if reports:
            self._write_table(folder.progress)

    def add(self, report: Report) -> None:
        self.reports.append(report)
        self._write_table(self._folder.progress)
        values = {f"learning/{name}": report[name] for name in LOSSES + WEIGHTS if name in report}
        if report["phase"] == "training":
            values["learning/steps_per_second"] = report["steps"] / report["seconds"]
        for scenario, figures in _by_scenario(report):
            group = report["phase"] if figures is report else f"{report['phase']}/{scenario}"
            values |= {
                f"{group}/{name}": figures[name] for name in FIGURES + COSTS if name in figures
            }
        summary = Summary(value=[{"tag": tag, "simple_value": values[tag]} for tag in values])
        self._write_events(Event(step=report["steps"], summary=summary))

    def _write_table(self, path: Path) -> None:
        with (
            replacing(path) as temporary,
            temporary.open("w", newline="", encoding="utf-8") as file,
        ):
            writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
            writer.writeheader()
            for report in self.reports:
                moment = {name: report[name] for name in ("steps", "seconds", "phase")}
                for scenario, figures in _by_scenario(report):
                    writer.writerow({**figures, **moment, "scenario": spreadsheet_text(scenario)})

    def _write_events(self, *events: Event) -> None:
        # TensorBoard's own writer works in a thread, where a full disk could not stop the run.
        try:
            with self._events.open("ab") as file:
                for event in events:
                    event.wall_time = time.time()
                    RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            error.filename = str(self._events)
            raise


def _by_scenario(report: Report) -> Iterator[tuple[str, Report]]:
    scenarios = report["scenarios"]
    if len(scenarios) == 1:
        yield next(iter(scenarios)), report
    else:
        yield POOLED, report
        yield from scenarios.items()
