"""What a training run is asked: the keywords of `train`, from a file and from the caller."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from lanewise.common.checks import InputError, check_known
from lanewise.common.references import is_reference, split_parameters
from lanewise.fileio.documents import read_document
from lanewise.fileio.reading import check_file, naming
from lanewise.loading import BEHAVIORS, CONFIGURED
from lanewise.policies.agent_file import PRETRAINED
from lanewise.scenarios.builtin import SCENARIOS
from lanewise.scenarios.files import with_paths_from

FORMAT: Final = 1  # of experiment files
KEYS = (
    *("scenario", "out", "algo", "actions", "observer", "reward", "self_play"),
    *("init", "teacher", "demonstrations"),
    *("steps", "seconds", "seed", "device", "threads"),
    *("evaluation_episodes", "checkpoint_seconds", "checkpoints"),
)
Request = dict[str, Any]


def read_request(path: Path) -> Request:
    """An experiment file. It names other files by their path from its own folder."""
    with naming(path):
        check_file(path)
        if path.suffix.lower() not in (".toml", ".json"):
            raise InputError(
                "an experiment file is TOML or JSON, and its name ends in .toml or .json"
            )
        request = read_document(path, "an experiment file", FORMAT)
        for key in request:
            check_known("key", key, KEYS)
        request = {key: value for key, value in request.items() if value is not None}
        folder = path.parent
        for key in request.keys() & {"out", "init", "demonstrations"}:
            if not isinstance(request[key], str):
                raise InputError(f"{key} must be a path, not {request[key]!r:.80}")
            if not (key == "init" and request[key] in PRETRAINED):
                request[key] = _path_from(folder, request[key])
        if isinstance(teacher := request.get("teacher"), str):
            name, parameters = split_parameters(teacher)
            # The parameters of an agent file or a shield may name code too.
            if is_reference(name) or (parameters and name not in CONFIGURED):
                raise InputError(f"teacher: files never run code, so pass {teacher} as --teacher")
            if name not in (*BEHAVIORS, *PRETRAINED):
                request["teacher"] = _path_from(folder, teacher)
        if scenarios := request.get("scenario"):
            listed = scenarios if isinstance(scenarios, list) else [scenarios]
            request["scenario"] = [_scenario_from(folder, each) for each in listed]
    return request


def overridden(request: Request, changes: Mapping[str, Any]) -> Request:
    """Settings and reward terms are changed one by one, and all else as a whole."""
    changes = {key: value for key, value in changes.items() if value is not None}
    merged = request | changes
    if changes.keys() & {"steps", "seconds"}:
        merged |= {"steps": changes.get("steps"), "seconds": changes.get("seconds")}
    if "algo" in request:
        old, new = as_options(request["algo"]), as_options(changes.get("algo", {}))
        if _name_of(merged.get("observer")) != _name_of(request.get("observer")):
            old.pop("encoder", None)  # it was chosen for the other observer
        if new.get("name") in (None, old.get("name", "ppo")):
            merged["algo"] = old | new
    if all(isinstance(each.get("reward"), Mapping) for each in (request, changes)):
        merged["reward"] = {**request["reward"], **changes["reward"]}
    return {key: value for key, value in merged.items() if value is not None}


def as_options(choice: Any) -> dict[str, Any]:
    return dict(choice) if isinstance(choice, Mapping) else {"name": choice}


def check_no_markers(request: Request) -> None:
    """A run's config only names the Python objects that it was given."""
    scenarios, terms = request.get("scenario"), request.get("reward")
    values = [(key, request.get(key)) for key in ("observer", "teacher")]
    values += [("scenario", each) for each in (scenarios if isinstance(scenarios, list) else ())]
    values += [("reward", each) for each in (terms.values() if isinstance(terms, Mapping) else ())]
    for key, value in values:
        if isinstance(value, Mapping) and "python" in value:
            raise InputError(
                f"{key}: the run used {value['python']}, and files never run code: pass it again"
            )


def _name_of(choice: Any) -> Any:
    return getattr(choice, "name", None) or as_options(choice).get("name")


def _path_from(folder: Path, text: str) -> Path:
    return Path(text).expanduser() if text.startswith("~/") else folder / text


def _scenario_from(folder: Path, choice: Any) -> Any:
    if isinstance(choice, dict):
        return choice if "python" in choice else with_paths_from(folder, choice)
    is_file = isinstance(choice, str) and choice not in SCENARIOS
    is_path = is_file and (Path(choice).suffix or os.sep in choice)
    return _path_from(folder, choice) if is_path else choice
