"""A finished benchmark, read from its files."""

import shlex
from pathlib import Path
from typing import Any

from lanewise.benchmark.commands import episode_command
from lanewise.benchmark.comparison.stored_episodes import read_episodes
from lanewise.benchmark.results import EPISODES_FILE, FORMAT, SUMMARY_FILE
from lanewise.common.checks import InputError
from lanewise.fileio.documents import read_document
from lanewise.fileio.files import PathLike, valid_text
from lanewise.fileio.reading import LARGEST_FILE, naming


class StoredResults:
    """From its folder, its summary.json, or its episodes.csv, which may lie alone."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        with naming(path):
            self.path.stat()
        if self.path.is_dir():
            table, summary = self.path / EPISODES_FILE, self.path / SUMMARY_FILE
        elif self.path.suffix.lower() == ".json":
            table, summary = self.path.with_name(EPISODES_FILE), self.path
        else:  # beside a table of another name, a summary may be that of another benchmark
            table, summary = self.path, self.path.with_name(SUMMARY_FILE)
        self.scenario_fields: dict[str, dict[str, Any]] = {}  # empty without a summary
        self._commands: dict[tuple[str, str], str] = {}
        if table.name == EPISODES_FILE and summary.exists():
            with naming(summary):
                self._read_summary(summary)
        with naming(table):
            self.episodes = read_episodes(table)

    @property
    def scenarios(self) -> list[str]:
        return [*dict.fromkeys(scenario for scenario, _ in self.episodes)]

    @property
    def behaviors(self) -> list[str]:
        return [*dict.fromkeys(behavior for _, behavior in self.episodes)]

    def command(self, scenario: str, behavior: str, seed: int) -> str:
        """That which replays an episode. Without a summary, the labels have to be the names."""
        typed = shlex.join(
            ["lanewise", "benchmark", "--scenario", scenario, "--behavior", behavior]
        )
        return episode_command(self._commands.get((scenario, behavior), typed), seed)

    def _read_summary(self, path: Path) -> None:
        summary = read_document(path, "a benchmark's summary", FORMAT, LARGEST_FILE)
        try:
            for label, fields in summary["scenarios"].items():
                self.scenario_fields[_as_in_table(label)] = {**fields, "host": summary.get("host")}
            for row in summary["results"]:
                labels = _as_in_table(row["scenario"]), _as_in_table(row["behavior"])
                self._commands[labels] = row["command"]
                self.command(*labels, seed=0)
        except (KeyError, IndexError, TypeError, AttributeError, ValueError):
            raise InputError("not the summary of a benchmark, or a damaged one") from None


def _as_in_table(label: str) -> str:
    return valid_text(label).strip()
