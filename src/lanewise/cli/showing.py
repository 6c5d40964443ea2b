"""What `lanewise show` draws of a name or a file, and what it says of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lanewise._checks import InputError
from lanewise.rendering.overview import Overview
from lanewise.scenarios.making import make_scenario
from lanewise.scenarios.mapped import MapScenario

_MAP_OPTIONS = {"header_offset", "origin"}


def overview_of(name: str, fields: Mapping[str, Any], seed: int) -> tuple[Overview, str | None]:
    """With a note of the reason, if a file gives a map but no episode."""
    try:
        scenario = make_scenario(name, **fields)
    except InputError as error:
        # Any other field may itself be the mistake, and must not be passed over.
        if fields.keys() - _MAP_OPTIONS:
            raise
        try:
            map = MapScenario(map=Path(name), **fields)._build_map()
        except InputError:
            raise error from None
        return Overview(map), f"only the map is drawn. {error}"
    return Overview.of(scenario, seed), None


def summary_of(overview: Overview) -> str:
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
