"""The command `lanewise show`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Option

from lanewise.cli import parsing
from lanewise.cli.options import (
    EpisodeSeed,
    Fields,
    ScenarioName,
)
from lanewise.common.checks import InputError
from lanewise.rendering.overview import Overview
from lanewise.rendering.page import save_overview
from lanewise.scenarios.making import make_scenario
from lanewise.scenarios.mapped import MapScenario

_MAP_OPTIONS = {"header_offset", "origin"}


def show(
    scenario: ScenarioName,
    out: Annotated[
        Path | None, Option(help="The .png file to write.  [default: the scenario's name, here]")
    ] = None,
    seed: EpisodeSeed = 0,
    lane_ids: Annotated[bool, Option("--lane-ids", help="Write each lane's id on it.")] = False,
    fields: Fields = None,
) -> None:
    """Draw the whole map, with the start of one episode."""
    overview, note = _overview_of(scenario, parsing.assignments(fields), seed)
    out, title = out or Path(f"{Path(scenario).stem}.png"), Path(scenario).name
    save_overview(overview, out, title if note else f"{title}, seed {seed}", lane_ids)
    if note:
        print("note:", note, file=sys.stderr)
    print(f"{_summary_of(overview)}. Wrote {out}")


def _overview_of(name: str, fields: Mapping[str, Any], seed: int) -> tuple[Overview, str | None]:
    """With a note of the reason, if a file gives a map but no episode."""
    try:
        scenario = make_scenario(name, **fields)
    except InputError as error:
        # Any other field may itself be the mistake, and must not be passed over.
        if fields.keys() - _MAP_OPTIONS:
            raise
        try:
            map = MapScenario(map=Path(name), **fields).build_map()
        except InputError:
            raise error from None
        return Overview(map), f"only the map is drawn. {error}"
    return Overview.of(scenario, seed), None


def _summary_of(overview: Overview) -> str:
    width, height = np.ptp(np.reshape(overview.map.drivable_area.bounds, (2, 2)), axis=0)
    parts = [
        _counted(len(overview.map.lanes), "lane"),
        _counted(len(overview.scene.figures) if overview.scene else 0, "vehicle"),
    ]
    if paths := len(overview.recorded_paths.geoms):
        parts.append(_counted(paths, "recorded path"))
    return ", ".join([*parts, f"{width:,.0f} x {height:,.0f} m"])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
