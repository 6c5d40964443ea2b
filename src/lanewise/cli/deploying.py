"""The commands that take a behavior elsewhere."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanewise._streams import take_standard_streams
from lanewise.cli import parsing
from lanewise.cli.options import AgentObserver, BehaviorName, Cvar
from lanewise.hosts import protocol
from lanewise.loading import load_behavior
from lanewise.policies.onnx_export import export_onnx


def serve(behavior: BehaviorName, observer: AgentObserver = None, cvar: Cvar = None) -> None:
    """Plan for any simulator, by lines of JSON on standard input and output."""
    requests, replies = take_standard_streams()  # before a planner's module can print
    loaded = load_behavior(parsing.behaviors([behavior], observer, cvar)[behavior])
    with contextlib.suppress(BrokenPipeError), requests, replies:
        protocol.serve(loaded, requests, replies)


def export(
    agent: Annotated[Path, Argument(help="An agent file, a run's folder, or a pretrained name.")],
    onnx: Annotated[Path, Option(help="The .onnx file to write.")],
    cvar: Cvar = None,
) -> None:
    """Write an agent's network, from features to actions, for other runtimes."""
    export_onnx(agent, onnx, cvar=1.0 if cvar is None else cvar)
    print(f"Wrote {onnx}")
