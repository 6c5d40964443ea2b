"""The command `lanewise show`."""

import os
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
from lanewise.scenarios.scene_set import SceneSet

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
    """Draw the whole map, with the start of one episode. Of a set, draw the seed's scene."""
    overview, title, note = _overview_of(scenario, parsing.assignments(fields), seed)
    out = out or Path(f"{Path(os.path.abspath(scenario)).stem}.png")  # noqa: PTH100 ("." has a name too)
    save_overview(overview, out, title, lane_ids)
    if note:
        print("note:", note, file=sys.stderr)
    print(f"{_summary_of(overview)}. Wrote {out}")


def _overview_of(
    name: str, fields: Mapping[str, Any], seed: int
) -> tuple[Overview, str, str | None]:
    """With its title, and with a note of the reason if a file gives a map but no episode."""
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
        return Overview(map), Path(name).name, f"only the map is drawn. {error}"
    title = scenario.world(seed).scene if isinstance(scenario, SceneSet) else Path(name).name
    return Overview.of(scenario, seed), f"{title}, seed {seed}", None


def _summary_of(overview: Overview) -> str:
    width, height = np.ptp(np.reshape(overview.map.drivable_area.bounds, (2, 2)), axis=0)
    parts = [
        _counted(len(overview.map.lanes), "lane"),
        _counted(len(overview.snapshot.figures) if overview.snapshot else 0, "vehicle"),
    ]
    if paths := len(overview.recorded_paths.geoms):
        parts.append(_counted(paths, "recorded path"))
    return ", ".join([*parts, f"{width:,.0f} x {height:,.0f} m"])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
