"""The command `lanewise export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanewise.cli.options import Cvar
from lanewise.policies.onnx_export import export_onnx


def export(
    agent: Annotated[Path, Argument(help="An agent file, a run's folder, or a pretrained name.")],
    onnx: Annotated[Path, Option(help="The .onnx file to write.")],
    cvar: Cvar = None,
) -> None:
    """Write an agent's network, from features to actions, for other runtimes."""
    export_onnx(agent, onnx, cvar=1.0 if cvar is None else cvar)
    print(f"Wrote {onnx}")
