"""Draws learning curves: a panel for each scenario, and a band across each experiment's seeds."""

import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from lanewise.common.checks import InputError, check_known
from lanewise.fileio.files import replacing, valid_text
from lanewise.fileio.outputs import claim_file
from lanewise.training.plots.curves import RunCurves, band_of, find_runs, group_runs, read_run
from lanewise.training.run.progress import FIGURES, LOSSES, POOLED

SUFFIXES = (".png", ".svg", ".pdf")
PHASES = ("training", "evaluation", "held_out")
USUAL_METRICS = ("success_rate", "mean_return")
MOST_COLUMNS = 3
_MARK = "Drawn by lanewise plot"
_STYLES = ("solid", "dashed", "dotted", "dashdot")  # for when the ten colours have run out


def plot_runs(
    paths: Sequence[Path], out: Path, metric: str | None, x: str, phase: str | None
) -> Figure:
    """What is not given is the first that most runs have: outcomes or returns, in either phase."""
    check_known("picture format", out.suffix.lower(), SUFFIXES)
    check_known("x axis", x, ("steps", "seconds"))
    claim_file(out, "a picture from `lanewise plot`", _MARK.encode())
    folders = find_runs(paths)
    candidates = []
    for y, shown in itertools.product(
        [metric] if metric else USUAL_METRICS, [phase] if phase else PHASES
    ):
        check_known("metric", y, (*FIGURES, *LOSSES))
        check_known("phase", shown, PHASES)
        candidates.append((y, shown, {each.path: read_run(each, shown, x, y) for each in folders}))
    y, shown, found = max(
        candidates, key=lambda each: sum(bool(run.curves) for run in each[2].values())
    )
    runs = [run for run in found.values() if run.curves]
    if not runs:
        raise InputError(f"no run has {y} in its {phase or 'progress'} rows")
    for path in (path for path, run in found.items() if not run.curves):
        warnings.warn(f"{path} is left out: it has no {y} in {shown}", stacklevel=1)

    # Names are the user's text, not formulas.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = _draw(group_runs(runs), x, y, shown)
        # In memory, since a full disk ends matplotlib's PDF writer in an unrelated error.
        picture = io.BytesIO()
        figure.savefig(picture, format=out.suffix[1:].lower(), dpi=150, metadata={"Creator": _MARK})
    with replacing(out) as temporary:
        temporary.write_bytes(picture.getvalue())
    return figure


def _draw(groups: dict[str, list[RunCurves]], x: str, y: str, phase: str) -> Figure:
    panels = list({name: None for runs in groups.values() for run in runs for name in run.curves})
    columns = min(len(panels), 2 if len(panels) == 4 else MOST_COLUMNS)
    rows = math.ceil(len(panels) / columns)
    size = (3.4 + 3.6 * columns, 1.0 + 2.8 * rows + 0.1 * len(groups))
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(rows, columns, sharey=y.endswith("_rate"), squeeze=False).ravel()
    legend = {}
    for axes, panel in zip(grid, panels, strict=False):
        for number, (label, runs) in enumerate(groups.items()):
            if not (curves := [run.curves[panel] for run in runs if panel in run.curves]):
                continue
            band, color = band_of(curves), f"C{number % 10}"
            marker = "." if len(band.x) < 10 else ""
            style = _STYLES[number // 10 % len(_STYLES)]
            [line] = axes.plot(band.x, band.mean, color=color, linestyle=style, marker=marker)
            axes.fill_between(band.x, band.low, band.high, color=color, alpha=0.18, linewidth=0)
            count = f"{len(runs)} run{'s' if len(runs) > 1 else ''}"
            legend[f"{label} ({count})"] = line
        if panels != [POOLED]:
            axes.set_title("all scenarios" if panel == POOLED else panel)
        axes.set(xlabel=x, ylabel=f"{y.replace('_', ' ')} in {phase}", xlim=(0, None))
        if x == "steps":
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if y.endswith("_rate"):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    for spare in grid[len(panels) :]:
        spare.remove()
    title = "Mean, and range over the runs"
    labels = [textwrap.fill(valid_text(each), 36) for each in legend]
    figure.legend(legend.values(), labels, loc="outside right upper", frameon=False, title=title)
    return figure
