"""The subcommands."""

from typing import Annotated

import typer

from lanewise.cli.benchmark import benchmark
from lanewise.cli.check import check
from lanewise.cli.compare import compare
from lanewise.cli.counterfactual import counterfactual
from lanewise.cli.drive import drive
from lanewise.cli.export import export
from lanewise.cli.falsify import falsify
from lanewise.cli.inspect import inspect
from lanewise.cli.plot import plot
from lanewise.cli.record import record
from lanewise.cli.serve import serve
from lanewise.cli.show import show
from lanewise.cli.sweep import SETTINGS as SWEEP_SETTINGS
from lanewise.cli.sweep import sweep
from lanewise.cli.train import train
from lanewise.common.version import VERSION

app = typer.Typer(
    help="Train driving agents, draw their roads, watch them drive, and benchmark planners.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(VERSION)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show it and exit.")
    ] = False,
) -> None:
    pass


for command in (
    *(train, sweep, record, plot, inspect),
    *(drive, show),
    *(benchmark, compare, check, counterfactual, falsify),
    *(serve, export),
):
    app.command(context_settings=SWEEP_SETTINGS if command is sweep else None)(command)
