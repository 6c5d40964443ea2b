"""The command `lanewise inspect`."""

import collections
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from typer import Argument, Option

from lanewise.common.checks import InputError
from lanewise.fileio.unpacking import plain_suffix
from lanewise.maps.loading import ROOT_TAGS, load_map, root_tag
from lanewise.maps.map import Map
from lanewise.policies.agent_file import AgentFile
from lanewise.policies.architecture import Architecture

_HEADS = {
    "tanh": "actions squashed by tanh",
    "quantiles": "{} quantiles of each action's return",
    "implicit": "each action's return at {} fractions",
    "fractions": "each action's return at {} proposed fractions",
}


def inspect(
    path: Annotated[Path, Argument(help="An agent file, a run's folder, or a map file.")],
    as_json: Annotated[
        bool, Option("--json", help="Print an agent's whole description, or a map's counts.")
    ] = False,
) -> None:
    """Check an agent file or a map, and describe it."""
    facts: Iterator[tuple[str, str]]
    if _is_map(path):
        whole: Mapping[str, Any] = _counts(load_map(path))
        facts = ((name.replace("_", " ").capitalize(), f"{whole[name]:,}") for name in whole)
    else:
        file = AgentFile.read(path)
        whole, facts = file.description.to_dict(), _facts(file)
    if as_json:
        print(json.dumps(whole, indent=2))
        return
    table = Table(Column(style="bold"), Column(overflow="fold"), box=None, show_header=False)
    for title, text in facts:
        table.add_row(title, Text(text))
    Console().print(table)


def _is_map(path: Path) -> bool:
    try:
        return root_tag(path) in ROOT_TAGS or plain_suffix(path) == ".sumocfg"
    except InputError:  # It is no XML file.
        return False


def _counts(map: Map) -> dict[str, int]:
    kinds = collections.Counter(line.kind for line in map.stop_lines)
    return {
        "lanes": len(map.lanes),
        "lanes_with_solid_lines": sum(bool(x.solid_left or x.solid_right) for x in map.lanes),
        "traffic_lights": len(map.lights),
        "stop_lines_at_lights": kinds["light"],
        "stop_lines_at_stop_signs": kinds["stop"],
        "stop_lines_at_yield_signs": kinds["yield"],
        "crosswalks": len(map.crosswalks),
    }


def _facts(file: AgentFile) -> Iterator[tuple[str, str]]:
    network, driving = file.description.network, file.description.driving
    yield "Network", ", ".join(_parts(network))
    yield "Weights", f"{sum(each.size for each in file.weights.values()):,}"
    if driving:
        yield "Observer", f"{_named(driving.observer)}; {len(driving.feature_names)} features"
        yield "Actions", f"{_named(driving.actions)}; one every {driving.dt:g} s"
    else:
        yield "Drives", "no: it was not trained on a scenario, and loads with load_policy"
    if network.is_distributional:
        yield "Risk", "neutral, or averse if loaded with cvar below 1"
    if not (training := file.description.training):
        return
    yield "Trained", f"by {training.algo} for {training.steps:,} steps, with seed {training.seed}"
    yield "On", ", ".join(_source(each) for each in training.scenarios)
    yield "Settings", _named(training.settings).partition(" ")[2]
    figures = (f"{name} {value:.4g}" for name, value in training.evaluation.items())
    yield "Chosen on", ", ".join(figures)
    yield "Written by", f"lanewise {training.lanewise}"


def _parts(network: Architecture) -> Iterator[str]:
    if network.graph_width:
        yield f"a graph of width {network.graph_width} with {network.graph_rounds} rounds"
    if network.encoder:
        yield f"{network.encoder} as an ONNX graph"
    if network.layers:
        yield f"layers {' > '.join(map(str, network.sizes))}"
    if network.memory_size:
        yield f"a memory of {network.memory_size}"
    if network.head in _HEADS:
        yield _HEADS[network.head].format(network.quantiles)


def _named(options: Mapping[str, Any]) -> str:
    if "python" in options:
        return f"{options['python']}, written in Python"
    words = [
        f"{key}={json.dumps(options[key]).replace(' ', '')}" for key in options if key != "name"
    ]
    return " ".join([str(options.get("name")), *words])


def _source(scenario: Mapping[str, Any]) -> str:
    if isinstance(scenes := scenario.get("scenes"), list):  # a scene set
        named = (each if isinstance(each, Mapping) else {"name": each} for each in scenes[:3])
        return "+".join(map(_source, named)) + ("+..." if len(scenes) > 3 else "")
    found = (scenario.get(key) for key in ("python", "file", "map", "name"))
    return next((Path(each).name for each in found if isinstance(each, str)), "?")
