"""The command `lanewise plot`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def plot(
    runs: Annotated[list[Path], Argument(help="Runs' folders, or folders that hold several.")],
    out: Annotated[Path, Option(help="The .png, .svg or .pdf file to write.")] = Path("curves.png"),
    metric: Annotated[
        str | None, Option(help="A column of progress.csv.  [default: success_rate]")
    ] = None,
    x: Annotated[str, Option(help="steps or seconds.")] = "steps",
    phase: Annotated[
        str | None,
        Option(help="training, which explores, evaluation or held_out.  [default: training]"),
    ] = None,
) -> None:
    """Draw learning curves. Runs that differ only in their seed share one."""
    from lanewise.training.plots.drawing import plot_runs  # imports matplotlib

    plot_runs(runs, out, metric, x, phase)
    print(f"Wrote {out}")
