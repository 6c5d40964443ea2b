"""Experiment files: a request in TOML or JSON. A run's config.json is one too."""

import dataclasses
import os
from pathlib import Path
from typing import Any, Final

from lanewise.common.checks import InputError, check_known
from lanewise.common.references import is_reference, miswritten_parameters, split_parameters
from lanewise.fileio.documents import read_document
from lanewise.fileio.reading import check_file, naming
from lanewise.fileio.unpacking import plain_suffix
from lanewise.loading import BEHAVIORS, CONFIGURED, has_miswritten_parameters
from lanewise.policies.agent_file import PRETRAINED
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.scenarios.files import with_paths_from
from lanewise.training.experiment.request import TrainingRequest

EXPERIMENT_FORMAT: Final = 1


def read_experiment_file(path: Path) -> TrainingRequest:
    """The file's request. The paths in it start at the file's own folder."""
    with naming(path):
        check_file(path)
        if plain_suffix(path) not in (".toml", ".json"):
            raise InputError(
                "an experiment file is TOML or JSON, and its name ends in .toml or .json"
            )
        fields = read_document(path, "an experiment file", EXPERIMENT_FORMAT)
        for key in fields:
            check_known("key", key, TrainingRequest.all_keys())
        request, folder = TrainingRequest(**fields), path.parent
        if isinstance(encoder := request.algo_options.get("encoder"), str) and ":" in encoder:
            raise InputError(f"algo: files never run code, so pass --hyper encoder={encoder}")
        is_pretrained = isinstance(request.init, str) and request.init in PRETRAINED
        return dataclasses.replace(
            request,
            out=_checked_path(folder, "out", request.out),
            init=request.init if is_pretrained else _checked_path(folder, "init", request.init),
            demonstrations=_checked_path(folder, "demonstrations", request.demonstrations),
            teacher=_teacher_from(folder, request.teacher),
            scenario=_scenarios_from(folder, request.scenario),
            evaluate_on=_scenarios_from(folder, request.evaluate_on),
        )


def _path_from(folder: Path, text: str) -> Path:
    return Path(text).expanduser() if text.startswith("~/") else folder / text


def _checked_path(folder: Path, key: str, value: object) -> Path | None:
    if value is None:
        return None
    if not isinstance(value, str):
        raise InputError(f"{key} must be a path, not {value!r:.80}")
    return _path_from(folder, value)


def _teacher_from(folder: Path, teacher: Any) -> Any:
    if not isinstance(teacher, str):
        return teacher
    name, parameters = split_parameters(teacher)
    if has_miswritten_parameters(name):
        raise miswritten_parameters(teacher)
    # The parameters of an agent file or a shield may name code too.
    if is_reference(name) or (parameters and name not in CONFIGURED):
        raise InputError(f"teacher: files never run code, so pass {teacher} as --teacher")
    return teacher if name in (*BEHAVIORS, *PRETRAINED) else _path_from(folder, teacher)


def _scenarios_from(folder: Path, choices: Any) -> Any:
    if choices is None:
        return None
    return _scenario_from(folder, choices if isinstance(choices, list) else [choices])


def _scenario_from(folder: Path, choice: Any) -> Any:
    if isinstance(choice, list):  # within the list of scenarios, it is a scene set
        return [_scenario_from(folder, each) for each in choice]
    if isinstance(choice, dict):
        return choice if "python" in choice else with_paths_from(folder, choice)
    if not isinstance(choice, str) or not choice or choice in SCENARIOS:
        return choice
    # Any other bare word is left as it is, so that a misspelt name gets its suggestion.
    is_folder = any(os.path.isdir(each) for each in (folder / choice, choice))  # noqa: PTH112 (Path raises on a long text)
    is_path = is_folder or Path(choice).suffix or os.sep in choice
    return _path_from(folder, choice) if is_path else choice
