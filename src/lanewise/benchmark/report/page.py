"""Putting the report together.

Users' text reaches the page only through the templates, which escape it. Scripts get numbers.
"""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lanewise.benchmark.metrics import METRICS
from lanewise.benchmark.report.estimates import MISSING, Axis
from lanewise.benchmark.report.leaderboards import SIGNIFICANCE, ReportData
from lanewise.benchmark.report.replays import Replay
from lanewise.benchmark.report.roads import road_near
from lanewise.fileio.files import replacing
from lanewise.maps.map import Map
from lanewise.rendering import colors

_FOLDER = Path(__file__).parent
_SCRIPTS = ("replay.js", "picture.js", "player.js", "page.js")  # each may use those before it
_RSS_UNITS = {"time": "s", "acceleration": "m/s²", "braking": "m/s²", "margin": "m"}  # by word


class CaseEpisode(NamedTuple):
    """One planner's episode."""

    behavior: str
    outcome: str  # success, collision, offroad, timeout or error
    at_fault: bool
    cause: str  # of an error
    command: str  # empty if the behavior is a Python object, which no command can name
    replay: Replay | None  # None if it could not be driven again
    map: Map | None  # that the replay takes place on
    replay_matches: bool  # whether the replay ended as the measured episode did


class WorstCase(NamedTuple):
    """One of a planner's worst episodes, and another planner on the same seed."""

    scenario: str
    seed: int
    scene: str  # its label; empty unless the scenario is a scene set
    own: CaseEpisode
    other: CaseEpisode | None

    @property
    def sides(self) -> list[CaseEpisode]:
        return [self.own, self.other] if self.other else [self.own]


def write_report(path: Path, summary: Mapping[str, Any], cases: Sequence[WorstCase]) -> None:
    """`summary` is what summary.json holds."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(Axis=Axis, MISSING=MISSING, SIGNIFICANCE=SIGNIFICANCE, colors=colors)
    script = "\n".join(map(_asset, _SCRIPTS))
    templates.globals.update(COLUMNS=[metric.key for metric in METRICS if metric.in_leaderboard])
    replays = _replays_by_map(cases)
    distinct = dict.fromkeys(replay for each in replays.values() for replay in each)
    page = templates.get_template("page.html").render(
        summary=summary,
        results=ReportData(summary),
        rss_units={key: _rss_unit(key) for key in summary["rss"]},
        cases=cases,
        maps={map: number for number, map in enumerate(replays)},
        roads=[road_near(map, each) for map, each in replays.items()],
        replays={replay: number for number, replay in enumerate(distinct)},
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(path) as temporary:
        # A file's name need not be valid Unicode.
        temporary.write_bytes(page.encode(errors="backslashreplace"))


def _replays_by_map(cases: Sequence[WorstCase]) -> dict[Map, list[Replay]]:
    found: dict[Map, list[Replay]] = {}
    for side in (side for case in cases for side in case.sides):
        if side.replay and side.map and side.replay not in found.setdefault(side.map, []):
            found[side.map].append(side.replay)
    return found


def _rss_unit(parameter: str) -> str:
    return next((unit for word, unit in _RSS_UNITS.items() if word in parameter), "")


def _asset(name: str) -> str:
    return (_FOLDER / "assets" / name).read_text(encoding="utf-8")
