"""The command `lanewise check`."""

import typer

from lanewise.benchmark.job import TIMEOUT
from lanewise.cli.options import (
    BehaviorName,
    Scenarios,
    Timeout,
    Workers,
)
from lanewise.diagnostics.check import check_behavior


def check(
    behavior: BehaviorName,
    scenario: Scenarios = None,
    workers: Workers = 1,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Test whether a behavior keeps the contract of Plan. The exit status is 1 if not."""
    findings = check_behavior(behavior, scenario, workers=workers, timeout=timeout)
    for each in findings:
        print(f"{each.verdict:8}{each.title}" + (f"\n{'':8}  {each.detail}" if each.detail else ""))
    if any(each.verdict == "failed" for each in findings):
        raise typer.Exit(1)
