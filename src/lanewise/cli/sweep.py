"""The command `lanewise sweep`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from lanewise.cli.tables import print_columns, print_sentence
from lanewise.fileio.outputs import claim_file, claiming_folder
from lanewise.sweep.plan import plan_runs
from lanewise.sweep.running import LOG, is_finished, run_here, run_on_ray
from lanewise.sweep.summary import HEADER, Row, summarise, write_rows

# What the command does not know goes on to `train`.
SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}
_COLUMNS = (("Return", "{:.3g}"), ("Success", "{:.1%}"), ("Crashes", "{:.1%}"))


def sweep(
    context: Context,
    out: Annotated[Path, Option(help="For the runs and summary.csv. Give it again to resume.")],
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUES",
            help="scenario or an option of train, such as algo=ppo,dqn or hyper.epochs=2,4.",
        ),
    ] = None,
    seeds: Annotated[int, Option(help="How many runs each setting has.")] = 5,
    workers: Annotated[
        int | None, Option(min=1, help="Runs at a time.  [default: as many as the cores allow]")
    ] = None,
    threads: Annotated[int, Option(min=1, help="Of each run.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
) -> None:
    """Train each setting with several seeds. All further arguments are those of train."""
    runs, table = plan_runs(context.args, vary or [], seeds, out), out / "summary.csv"
    with claiming_folder(out, "sweep"):
        claim_file(table, "a sweep's summary", ",".join(HEADER).encode())
        due = [run for run in runs if not is_finished(run)]
        workers = workers or max((os.cpu_count() or 1) // threads, 1)
        outcomes = run_here(due, workers, threads) if ray is None else run_on_ray(due, ray, threads)
        for count, (run, cause) in enumerate(outcomes, start=len(runs) - len(due) + 1):
            state = f"failed: {cause} (see {run.folder / LOG})" if cause else "finished"
            print(f"{count}/{len(runs)} {run.setting}, seed {run.seed}: {state}", file=sys.stderr)
        finished = [*filter(is_finished, runs)]
        if rows := summarise(finished):
            write_rows(table, rows)
            _print_rows(rows)
            print(f"Wrote {table}")
    if len(finished) < len(runs):
        raise Exit(1)


def _print_rows(rows: list[Row]) -> None:
    columns = [("Runs", [str(row.runs) for row in rows])]
    for index, (title, number) in enumerate(_COLUMNS):
        pattern = f"{number} ({number} to {number})"
        columns.append((title, [pattern.format(*row.figures[index]) for row in rows]))
    print_columns("Setting", [row.setting for row in rows], columns)
    print_sentence(
        "Return and success are interquartile means over the runs, and crashes are counted over "
        "all episodes. In brackets are intervals of 95%."
    )
