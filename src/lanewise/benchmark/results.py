"""A benchmark's two files."""

import csv
import importlib.metadata
import json
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lanewise._files import replacing
from lanewise.scenarios.scenario import Scenario
from lanewise.world.outcome import Outcome, outcome_rates

FORMAT = 1  # of both files


class Episode(NamedTuple):
    """A row of episodes.csv."""

    scenario: str
    behavior: str
    seed: int
    outcome: Outcome
    steps: int
    mean_speed: float  # m/s


def summarise(episodes: Sequence[Episode]) -> dict[str, Any]:
    """The summary's row for the episodes of one behavior in one scenario."""
    return {
        "scenario": episodes[0].scenario,
        "behavior": episodes[0].behavior,
        "episodes": len(episodes),
        **outcome_rates([each.outcome for each in episodes]),
        "mean_speed": statistics.fmean(each.mean_speed for each in episodes),
    }


def write_results(
    folder: Path,
    episodes: Sequence[Episode],
    summary: list[dict[str, Any]],
    scenarios: Mapping[str, Scenario],
    seed: int,
) -> None:
    document = {
        "format": FORMAT,
        "lanewise": importlib.metadata.version("lanewise"),
        "seed": int(seed),
        "scenarios": {label: each.to_dict() for label, each in scenarios.items()},
        "results": summary,
    }
    with (
        replacing(folder / "summary.json") as json_path,
        replacing(folder / "episodes.csv") as csv_path,
    ):
        json_path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
        with csv_path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(Episode._fields)
            writer.writerows(map(_as_text, row) for row in episodes)


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running a name as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
