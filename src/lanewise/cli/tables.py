"""Results as tables for the terminal."""

import cmath
from collections.abc import Iterable, Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Column, Table
from rich.text import Text

from lanewise.behaviors.counterfactual import Risk
from lanewise.benchmark.metrics import METRICS
from lanewise.benchmark.report.leaderboards import Leaderboard, ReportData
from lanewise.world.world import ObservedWorld

_NAME_WIDTH = 20  # characters, beyond which a name may be folded


def print_benchmark(summary: Mapping[str, Any]) -> None:
    console, results = Console(), ReportData(summary)
    custom = [key for key, metric in results.metrics.items() if metric.title == key]
    for board in sorted(results.boards, key=lambda each: each.scenario is None):
        table = _leaderboard(board, custom)
        # A narrow terminal should wrap lines rather than have figures cut off.
        least = Measurement.get(console, console.options.update_width(10_000), table).maximum
        longest = max(len(each.label) for each in board.entries)
        console.width = max(console.width, least - max(longest - _NAME_WIDTH, 0))
        console.print(table)
        console.print(_verdict(board), markup=False, highlight=False, soft_wrap=True)
    for row in summary["overall"] or summary["results"]:
        for error in row["errors"]:
            count = f"{error['episodes']:,} x error, as with seed {error['seed']}"
            print(f"{row['behavior']}: {count}: {error['cause']}")


def _leaderboard(board: Leaderboard, custom_metrics: list[str]) -> Table:
    entries = [*board.entries.values()]
    shown = sorted((*metric.in_terminal, metric.key) for metric in METRICS if metric.in_terminal)
    columns = {key: heading for _, heading, key in shown}
    if not any(each.row["error_rate"] for each in entries):
        del columns["error_rate"]
    columns |= {name: name for name in custom_metrics}
    name = board.scenario.label if board.scenario else "All scenarios"
    table = Table(
        Column("behavior", overflow="fold"),
        *_figures("success", "95% interval", *columns.values()),
        title=Text(f"{name}, {entries[0].row['episodes']:,} episodes"),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=0,
    )
    for planner, _, estimates, _ in entries:
        success, *others = (estimates[key] for key in ("success_rate", *columns))
        cells = (each.text if each.metric.unit == "%" else each.digits for each in others)
        table.add_row(Text(planner.label), success.text, success.interval_text, *cells)
    return table


def _verdict(board: Leaderboard) -> str:
    best = next(iter(board.entries))
    wordings = {"better": "succeeds more often than", "unclear": "cannot be told apart from"}
    return "".join(
        f"  {best.label} {wording} {', '.join(each.label for each in others)}.\n"
        for verdict, wording in wordings.items()
        if (others := board.others_with(best, verdict))
    )


def risk_table(risks: Iterable[tuple[ObservedWorld, Risk]]) -> Table:
    titles = "time, s", "risk", "vehicle", "ahead, m", "left, m", "its risk", "its influence, m"
    table = Table(*_figures(*titles), box=box.SIMPLE_HEAD)
    for view, risk in risks:
        cells = [f"{view.time:.2f}", f"{risk.risk:.0%}"]
        if (id := risk.critical_vehicle) is not None:
            x, y = (view.other_states[view.other_ids == id][0] - view.ego_state)[1:3]
            apart = complex(x, y) / cmath.rect(1, view.ego_state[3] - view.heading_error)
            cells += [str(id), f"{apart.real:z.1f}", f"{apart.imag:z.1f}"]
            cells += [f"{risk.by_vehicle[id]:.0%}", f"{risk.influence[id]:.2f}"]
        table.add_row(*cells)
    return table


def _figures(*titles: str) -> list[Column]:
    return [Column(title, justify="right", no_wrap=True) for title in titles]
