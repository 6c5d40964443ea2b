"""What the page's scripts know beside the table of episodes and the replays."""

import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from lanewise.benchmark.commands import RepeatCommands, episode_command
from lanewise.benchmark.job import Job
from lanewise.benchmark.metrics import metrics_of
from lanewise.benchmark.report.budget import stretch_name
from lanewise.benchmark.report.cases import Case, Clip
from lanewise.benchmark.report.display_names import DisplayName
from lanewise.benchmark.report.episode_table import FACTS, EpisodeTable
from lanewise.benchmark.report.leaderboards import ReportData
from lanewise.benchmark.report.packing import series
from lanewise.benchmark.report.reasons import REASONS
from lanewise.benchmark.report.replays import LONGEST_HEADWAY
from lanewise.rendering import colors

# The dashed lines of the plots: comfort's bounds in m/s², and margin's in s.
_BOUNDS = {"acceleration": [-4.05, 2.40], "headway": 0.5, "longestHeadway": LONGEST_HEADWAY}
_COLORS = ("ground", "plan", "crashed", "ego", "paper", "ink")


def index_of(
    job: Job,
    results: ReportData,
    table: EpisodeTable,
    cases: Sequence[Case],
    clips: Iterable[Clip],
    commands: RepeatCommands,
) -> dict[str, Any]:
    """`episodes.js` reads it."""
    flags = {metric.name for metric in metrics_of("flag")}
    scenarios = [
        {
            **_name(name),
            "dt": job.dt(label),
            "isSet": job.is_scene_set(label),
            "seeds": series([seed - job.seeds.start for seed in seeds], 0),
            "commands": [_around_seed(commands.of_row(label, each)) for each in table.behaviors],
        }
        for (label, name), seeds in zip(results.scenarios.items(), table.seeds, strict=True)
    ]
    keys = {clip.row: table.key(clip.row) for clip in clips}
    return {
        "firstSeed": str(job.seeds.start),
        "scenarios": scenarios,
        "planners": [_name(name) | {"letter": name.letter} for name in results.planners.values()],
        "outcomes": {metric.name: metric.title for metric in metrics_of("outcome")},
        "reasons": [
            each._asdict() | {"number": k, "isFailure": each.is_failure}
            for k, each in enumerate(REASONS)
        ],
        "metrics": [
            metric._asdict() | {"name": name, "isFlag": name in flags}
            for name, metric in results.episode_metrics.items()
        ],
        "facts": FACTS,
        "cases": [
            [clip.row, REASONS.index(reason), stretch_name(clip.steps)] for clip, reason, _ in cases
        ],
        # To name a scene alone, a command needs it loaded, so only those of replays do.
        "commands": {
            row: commands.of_episode(*key) for row, key in keys.items() if job.is_scene_set(key[0])
        },
        "bounds": _BOUNDS,
        "colors": {name: getattr(colors, name.upper()) for name in _COLORS},
    }


def _around_seed(row_command: str) -> tuple[str, str]:
    """What stands before and after the seed in the command of any of a row's episodes."""
    if not (words := shlex.split(episode_command(row_command, 0))):
        return "", ""
    seed = words.index("--seed") + 1
    return shlex.join(words[:seed]), shlex.join(words[seed + 1 :])


def _name(name: DisplayName) -> dict[str, Any]:
    """Its texts as the page's HTML has them, since a file's name need not be valid Unicode."""
    label, short = (each.encode(errors="backslashreplace").decode() for each in name[:2])
    return {"label": label, "short": short, "number": name.number}
