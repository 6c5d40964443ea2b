"""Every behavior on every scenario, over the same seeds."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lanewise.benchmark.behavior_spec import HOSTS_OWN_DRIVER, BehaviorChoice, BehaviorSpec
from lanewise.benchmark.commands import RepeatCommands
from lanewise.benchmark.custom_metrics import CustomMetric, load_custom_metrics
from lanewise.benchmark.execution.cluster import open_cluster
from lanewise.benchmark.execution.driving import run_chunk
from lanewise.benchmark.execution.pools import Pool, open_pool
from lanewise.benchmark.host_spec import HostSpec
from lanewise.benchmark.job import TIMEOUT, Job
from lanewise.benchmark.journal import Journal, open_journal
from lanewise.benchmark.keys import stored_summary
from lanewise.benchmark.report.page import write_report
from lanewise.benchmark.results import claiming_results, write_results
from lanewise.benchmark.rss import Rss
from lanewise.benchmark.solutions import write_solutions
from lanewise.benchmark.suites import SUITES, Suite
from lanewise.benchmark.trajectories import import_parquet
from lanewise.common.checks import InputError, check_known, episode_seed, whole_number
from lanewise.common.progress import progress_bar
from lanewise.common.signals import ending_cleanly
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import naming
from lanewise.fileio.temporaries import temporaries_going_to, temporary_folder
from lanewise.hosts.registry import HostChoice
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.scenarios.making import ScenarioChoice, make_scenario
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene_set import SceneSet

EPISODES, MOST_EPISODES = 100, 1_000_000


def run_benchmark(
    scenarios: str | Sequence[PathLike] | Mapping[str, ScenarioChoice | Sequence[ScenarioChoice]],
    behaviors: Sequence[PathLike] | Mapping[str, BehaviorChoice],
    out: PathLike,
    *,
    host: HostChoice | None = None,
    episodes: int | None = None,
    seed: int = 0,
    workers: int = 1,
    ray: str | None = None,
    timeout: float = TIMEOUT,
    metrics: Mapping[str, CustomMetric | str] | None = None,
    rss: Mapping[str, float] | None = None,
    trajectories: bool = False,
    progress: bool = True,
) -> list[dict[str, Any]]:
    """Drive every behavior through the same episodes of every scenario, and compare them.

    Episode `i` is `scenario.world(seed=seed + i)`, its ego driven by a fresh copy of the behavior.
    If a run is interrupted, the same call goes on from where it stopped.

    Args:
        scenarios: a suite's name, a list of names or files, or a mapping from labels to anything
            that `make_scenario` takes. A scene set counts as one scenario.
        behaviors: a list of names or files that `load_behavior` takes, or a mapping from labels to
            those or to objects with a method `Plan`.
        out: the folder for `episodes.csv`, `summary.json` and `report.html`. They replace an
            earlier benchmark's, but no other files, and one benchmark at a time may use it.
        host: another simulator to drive in: "sumo", "highway-env", "bark", or a subclass of
            `HostScenario`, which may be named as "module:Class". The scenarios are then names that
            it knows, and the behavior "host" is its own driver.
        episodes: how many for each scenario and behavior; by default the suite's, or as many as
            a scenario with parameters has cases, or else 100.
        seed: that of the first episode.
        workers: processes to drive in. With 0 it is this one, and nothing stops a planner's hang.
        ray: the address of a Ray cluster to drive on instead.
        timeout: seconds that one call of `Plan`, or one step of a host, may take.
        metrics: by name, functions from the ego's views at all steps of an episode to a number.
        rss: changes to the parameters of the safe distances.
        trajectories: whether to write `trajectories.parquet` too, with every road user at every
            step. It needs the extra `parquet`.
        progress: whether to show a progress bar.

    Returns:
        The `results` of summary.json: for each scenario and behavior a dict with `scenario`,
        `behavior`, `episodes`, `score`, rates such as `clean_rate` and `success_rate`, the other
        metrics, their 95% `intervals`, the commonest `errors`, and the `command` that repeats it.
    """
    if trajectories:
        import_parquet()  # so that its lack is told before the work
    if isinstance(scenarios, str):
        if host is not None:
            raise InputError("a suite runs in lanewise's own simulator: give the host's scenarios")
        if scenarios in SCENARIOS:
            raise InputError(f"scenarios must be a suite's name or a list, such as [{scenarios!r}]")
        check_known("suite", scenarios, SUITES)
        suite = SUITES[scenarios]
    else:
        suite = Suite(_labelled("scenario", scenarios), EPISODES)
    if episodes is not None:
        whole_number("episodes", episodes, 1, MOST_EPISODES)
    first = episode_seed(seed)
    with naming("rss"):
        parameters = Rss(**rss or {})
    with ending_cleanly(), _made(suite.scenarios, host) as made:
        cases = max(
            (each.case_count for each in made.values() if isinstance(each, SceneSet)), default=0
        )
        seeds = range(first, episode_seed(first + int(episodes or cases or suite.episodes) - 1) + 1)
        is_whole_suite = isinstance(scenarios, str) and seeds == range(suite.episodes)
        specs = {
            label: _behavior_spec(each, host)
            for label, each in _labelled("behavior", behaviors).items()
        }
        custom = load_custom_metrics(metrics or {})
        job = Job(made, specs, seeds, parameters, custom, timeout, bool(trajectories))
        folder = Path(out)
        with (
            open_pool(job, workers) if ray is None else open_cluster(job, ray) as pool,
            claiming_results(folder, job),
            open_journal(folder, job) as journal,
        ):
            _run_missing_episodes(job, journal, pool, progress)
            commands = RepeatCommands(job, suite.scenarios, metrics or {}, folder)
            name = str(scenarios) if is_whole_suite else None
            summary = write_results(folder, job, journal, commands, name)
            write_solutions(folder, job, journal)
            write_report(folder / "report.html", summary, job, journal, pool, commands)
    return stored_summary(summary, job.metrics)["results"]  # type: ignore[no-any-return]


@contextlib.contextmanager
def _made(
    choices: Mapping[str, Any], host: HostChoice | None
) -> Iterator[Mapping[str, Scenario | HostSpec]]:
    """The scenarios. The temporary files that a host makes for them last as long as the block."""
    if host is None:
        yield {label: make_scenario(each) for label, each in choices.items()}
        return
    with temporary_folder() as folder:
        with temporaries_going_to(folder):
            specs = {label: HostSpec(host, each) for label, each in choices.items()}
        yield specs


def _behavior_spec(choice: BehaviorChoice, host: HostChoice | None) -> BehaviorSpec:
    if choice != HOSTS_OWN_DRIVER.text:
        return BehaviorSpec.of(choice)
    if host is None:
        raise InputError("the behavior 'host' is another simulator's own driver: name that host")
    return HOSTS_OWN_DRIVER


def _run_missing_episodes(job: Job, journal: Journal, pool: Pool, progress: bool) -> None:
    done, errors = len(journal), 0
    chunks = (each for each in job.chunks() if not journal.find(*each[:2], each.starts[0]))
    with progress_bar(f"Resuming after {done:,}" if done else "Benchmarking", progress) as show:
        show(done / job.size, "")
        for chunk, episodes in pool.map(run_chunk, chunks):
            journal.add(chunk, episodes)
            done += len(episodes)
            errors += sum(bool(each.cause) for each in episodes)
            status = f"{chunk.behavior} on {chunk.scenario}" if done < job.size else ""
            show(done / job.size, f"{status} (errors: {errors:,})" if errors else status)


def _labelled(kind: str, items: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(items, Mapping):
        if isinstance(items, str) or not all(isinstance(each, str | os.PathLike) for each in items):
            raise InputError(
                f"{kind}s must be a list of names, or a mapping from labels to {kind}s"
            )
        items = {os.fspath(each): each for each in items}
    if not items:
        raise InputError(f"a benchmark needs at least one {kind}")
    if not all(isinstance(label, str) and label for label in items):
        raise InputError(f"the labels of {kind}s must be texts, and not empty")
    return dict(items)
