"""The command `lanewise compare`."""

import itertools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from lanewise.benchmark.comparison.compare import LIMIT, TOLERANCE, compare_benchmarks
from lanewise.cli.errors import message_of
from lanewise.cli.tables import print_columns, print_sentence

WORSE, BAD_INPUT = 1, 2  # exit statuses
_TITLES = {"score": "score", "success_rate": "success", "at_fault_rate": "at fault"}
_RESULTS_HELP = "benchmark: its folder, its summary.json or its episodes.csv."

Fields = Mapping[str, Any]


def compare(
    old: Annotated[Path, Argument(help=f"The earlier {_RESULTS_HELP}")],
    new: Annotated[Path, Argument(help=f"The later {_RESULTS_HELP}")],
    behaviors: Annotated[
        tuple[str, str] | None,
        Option(metavar="OLD NEW", help="Compare only the behaviors with these two labels."),
    ] = None,
    tolerance: Annotated[
        float, Option(help="Points by which an episode's score may change and count as unchanged.")
    ] = TOLERANCE,
    limit: Annotated[int, Option(help="How many of the episodes that got worse to list.")] = LIMIT,
) -> None:
    """Pair two benchmarks' episodes by seed, and list those that got worse.

    The exit status is 1 if NEW is significantly worse, and 2 if the two cannot be compared.
    """
    try:
        result = compare_benchmarks(old, new, behaviors=behaviors, tolerance=tolerance, limit=limit)
    except Exception as error:
        if (message := message_of(error)) is None:
            raise
        print(f"error: {message}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    for _, tests in itertools.groupby(result["tests"], lambda each: each["behavior"]):
        _print_tests([*tests])
    _print_episodes(result["worse_episodes"], result["worst"])
    for note in result["notes"]:
        print_sentence(note)
    for test in (each for each in result["tests"] if each["is_worse"]):
        print_sentence(
            f"Significantly worse: {test['behavior']} in {test['scenario'] or 'all scenarios'}, "
            f"{_TITLES[test['metric']]} {_change(test)} (p = {test['adjusted_p_value']:.2g})."
        )
    if result["is_worse"]:
        raise typer.Exit(WORSE)
    print("No significant loss.")


def _print_tests(tests: Sequence[Fields]) -> None:
    """Those of one behavior."""
    old, new = tests[0]["old_behavior"], tests[0]["behavior"]
    print_sentence(new if old == new else f"From {old} to {new}")
    groups = [[*each] for _, each in itertools.groupby(tests, lambda test: test["scenario"])]
    columns = {
        "episodes": [f"{each[0]['episodes']:,}" for each in groups],
        "counted": [f"{each[0]['units']:,}" for each in groups],
    }
    if all(each["units"] == each["episodes"] for each in tests if each["scenario"] is not None):
        del columns["counted"]
    for same_metric in zip(*groups, strict=True):
        columns[_TITLES[same_metric[0]["metric"]]] = [f"  {_change(each)}" for each in same_metric]
    columns[""] = [" worse" if any(x["is_worse"] for x in each) else "" for each in groups]
    scenarios = [each[0]["scenario"] or "All scenarios" for each in groups]
    print_columns("scenario", scenarios, columns.items())


def _change(test: Fields) -> str:
    style = ".1f" if test["metric"] == "score" else ".1%"
    return f"{test['old']:{style}} to {test['new']:{style}}"


def _print_episodes(count: int, worst: Sequence[Fields]) -> None:
    shown = f" The worst {len(worst):,}:" if 0 < len(worst) < count else ""
    print(f"{count:,} {'episode' if count == 1 else 'episodes'} got worse.{shown}")
    for each in worst:
        scene = f" ({each['scene']})" if each["scene"] not in ("", each["scenario"]) else ""
        print(f"\n  {each['behavior']} in {each['scenario']}{scene}, seed {each['seed']}")
        print_sentence(_what_it_lost(each["old"], each["new"], each["lost"]), indent=4)
        if each["command"]:
            print(f"    {each['command']}")
    print()


def _what_it_lost(old: Fields, new: Fields, lost: Mapping[str, float]) -> str:
    before, after = (x["outcome"] + (" at fault" if x["at_fault"] else "") for x in (old, new))
    changes = [f"{before} to {after}"] if before != after else []
    if old["score"] is not None and new["score"] is not None:
        changes.append(f"score {old['score']:.1f} to {new['score']:.1f}")
    if lost:
        changes.append("lost to " + ", ".join(f"{part} {x:.1f}" for part, x in lost.items()))
    return "; ".join(filter(None, [*changes, new["cause"]]))
