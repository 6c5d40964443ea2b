"""Putting the report together.

Users' text reaches the page through the templates, which escape it, or as packed data, which the
scripts only ever insert as text.
"""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lanewise.benchmark import reference_driver
from lanewise.benchmark.commands import RepeatCommands
from lanewise.benchmark.execution.pools import Pool
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.metrics import METRICS
from lanewise.benchmark.report import cases
from lanewise.benchmark.report.budget import replay_elements
from lanewise.benchmark.report.episode_table import EpisodeTable
from lanewise.benchmark.report.estimates import MISSING, Axis
from lanewise.benchmark.report.index import index_of
from lanewise.benchmark.report.leaderboards import ReportData
from lanewise.benchmark.report.packing import pack
from lanewise.benchmark.report.reasons import REASONS
from lanewise.benchmark.report.reruns import record_replays
from lanewise.benchmark.score import PARTS, UNFINISHED_SHARE, WEIGHTS
from lanewise.benchmark.statistics import ranking
from lanewise.fileio.files import replacing
from lanewise.rendering import colors

_FOLDER = Path(__file__).parent
# They make one module, in which each may use those before it as it loads.
_SCRIPTS = (
    *("dom", "packing", "episodes", "pieces", "address", "folds"),
    *("road", "replay", "picture", "plots", "player", "accounts", "stage"),
    *("selection", "pickers", "listing", "list", "page"),
)
_STYLES = ("base", "boards", "replays", "list", "method")
_RSS_UNITS = {"time": "s", "acceleration": "m/s²", "braking": "m/s²", "margin": "m"}  # by word


def write_report(
    path: Path,
    summary: Mapping[str, Any],
    job: Job,
    journal: Journal,
    pool: Pool,
    commands: RepeatCommands,
) -> None:
    """Of a finished job and its `summary`. Some episodes are driven again in `pool`."""
    results = ReportData(summary)
    table = EpisodeTable(job, journal, [*results.planners], [*results.episode_metrics])
    chosen = cases.choose_cases(job, journal, table)
    replays = record_replays(table, cases.choose_clips(job, table, chosen), pool)
    index = index_of(job, results, table, chosen, replays, commands)
    data = table.packed() | {"index": pack(index)}
    text = _render(summary=summary, results=results, data=data, listed=len(table.seeds[0]))
    # A file's name need not be valid Unicode.
    page = text.encode(errors="backslashreplace")
    body, *end = page.rpartition(b"</body>")
    with replacing(path) as temporary:
        temporary.write_bytes(b"".join([body, replay_elements(replays, len(page)).encode(), *end]))


def _render(**variables: Any) -> str:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.globals.update(
        Axis=Axis,
        COLUMNS=[each.key for each in METRICS if each.in_leaderboard],
        MISSING=MISSING,
        PARTS=PARTS,
        REASONS=REASONS,
        UNFINISHED_SHARE=UNFINISHED_SHARE,
        WEIGHTS=WEIGHTS,
        cases=cases,
        reference=reference_driver,
        colors=colors,
        ranking=ranking,
        rss_unit=_rss_unit,
    )
    script = _joined(f"scripts/{name}.js" for name in _SCRIPTS)
    return templates.get_template("page.html").render(
        variables,
        style=_joined(f"styles/{name}.css" for name in _STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _template(name: str) -> str:
    """Without its indentation, which would be a quarter of a large page."""
    return re.sub(r"(?m)^ +", "", (_FOLDER / "templates" / name).read_text(encoding="utf-8"))


def _rss_unit(parameter: str) -> str:
    return next((unit for word, unit in _RSS_UNITS.items() if word in parameter), "")


def _joined(assets: Iterable[str]) -> str:
    return "\n".join((_FOLDER / "assets" / name).read_text(encoding="utf-8") for name in assets)
