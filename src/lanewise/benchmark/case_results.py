"""The results of test cases, each with its parameters and with whether it can be survived."""

import collections
from collections.abc import Iterable, Mapping
from typing import Any

from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.reference_driver import is_avoidable
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene_set import SceneSet
from lanewise.scenarios.survival import SurvivalGoal
from lanewise.world.outcome import Outcome

MOST_LISTED = 10_000  # episodes of each scenario

CaseRow = Mapping[str, Any]


def case_rows(job: Job, journal: Journal) -> list[CaseRow]:
    """The list `cases` of summary.json."""
    rows: list[CaseRow] = []
    for label, scenario in job.scenarios.items():
        if not (isinstance(scenario, Scenario) and _has_cases(scenario, job.seeds.start)):
            continue
        passed = collections.defaultdict[int, list[str]](list)
        for behavior in job.behaviors:
            for seed, episode in journal.episodes(label, behavior):
                passed[seed] += [behavior] * (episode.outcome == Outcome.SUCCESS)
        for seed in job.seeds[:MOST_LISTED]:
            world = scenario.world(seed)
            rows.append(
                {
                    "scenario": label,
                    "seed": seed,
                    "parameters": scenario.case_for(seed) if isinstance(scenario, SceneSet) else {},
                    "avoidable": not isinstance(world.goal, SurvivalGoal) or is_avoidable(world),
                    "passed": passed[seed],
                }
            )
    return rows


def passed_of_avoidable(rows: Iterable[CaseRow], behavior: str) -> tuple[int, int]:
    passes = [behavior in row["passed"] for row in rows if row["avoidable"]]
    return sum(passes), len(passes)


def _has_cases(scenario: Scenario, seed: int) -> bool:
    has_parameters = isinstance(scenario, SceneSet) and scenario.case_count > 0
    return has_parameters or isinstance(scenario.world(seed).goal, SurvivalGoal)
