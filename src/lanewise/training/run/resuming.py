"""The experiment with which a stored run goes on, and what a request may change in it."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError
from lanewise.fileio.reading import naming
from lanewise.training.experiment.env_sources import ScenarioSource
from lanewise.training.experiment.experiment import Experiment, RunSettings
from lanewise.training.experiment.experiment_file import read_experiment_file
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.run.folder import RunFolder

# What a resumed run may change. The best agent was chosen on `evaluation_episodes`, so they stay.
CHANGEABLE = {*RunSettings.model_fields, "algo.learning_rate"} - {"seed", "evaluation_episodes"}


def resumed_experiment(folder: RunFolder, request: TrainingRequest) -> Experiment:
    """The stored experiment as the request changes it. A change that is not allowed is an error."""
    stored, checkpoints = read_experiment_file(folder.config), folder.checkpoints()
    record = folder.read_record()
    with naming(folder.path):
        if record.get("result") and not checkpoints:
            raise InputError("its checkpoints are gone: start a new run from its agent, with init")
        experiment = Experiment.of(stored.overridden_by(request), bool(checkpoints))
        for name, before, now in _differences(stored.given(), experiment.to_dict()):
            if name not in CHANGEABLE:
                has = f"{name} at its default" if before is None else f"{name} {before}"
                raise InputError(f"the run has {has}, and cannot be resumed with {now}")
            if name == "steps" and now and checkpoints and now < int(checkpoints[0].stem):
                raise InputError(f"the run is past {now:,} steps, which count from its start")
    # The config holds the scenarios' fields, and not the names of the files that they came from.
    if isinstance(source := experiment.env_source, ScenarioSource):
        labels = record.get("labels")
        if isinstance(labels, list) and len(labels) == len(source.env_spec.names):
            source.env_spec = source.env_spec._replace(names=[*map(str, labels)])
    if folder.progress.exists() and not checkpoints:
        warnings.warn(f"{folder.path} has no checkpoint, so it starts again", stacklevel=1)
    return experiment


def _differences(before: Any, now: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    """An option that a later release has added is no difference."""
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        for old, new in zip(before, now, strict=True):
            yield from _differences(old, new, name)
    elif isinstance(before, dict) and isinstance(now, dict):
        added = [key for key in now if key not in before and name in ("", "reward")]
        for key in (*before, *added):
            yield from _differences(before.get(key), now.get(key), f"{name}.{key}".lstrip("."))
    elif (str(before.resolve()) if isinstance(before, Path) else before) != now:
        yield name, before, now
