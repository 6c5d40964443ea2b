"""The subcommands."""

from typing import Annotated

import typer

from lanewise._version import VERSION
from lanewise.cli import deploying, learning, measuring, reviewing, showing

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
    *(learning.train, learning.record, reviewing.plot, reviewing.inspect),
    *(showing.drive, showing.show),
    *(measuring.benchmark, measuring.check, measuring.counterfactual, measuring.falsify),
    *(deploying.serve, deploying.export),
):
    app.command()(command)
