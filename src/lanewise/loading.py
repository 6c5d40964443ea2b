"""From a name, a file or "module:Class" to a behavior."""

import importlib
import inspect
import os
import re
import sys
from pathlib import Path
from typing import Any

from lanewise._checks import InputError, check_known
from lanewise._config import make_named
from lanewise._files import PathLike
from lanewise.agents.agent_file import AGENT_FILE_NAME, load_agent
from lanewise.behaviors.model import BehaviorModel
from lanewise.behaviors.random import RandomBehavior
from lanewise.behaviors.rule_based import RULE_BASED

BEHAVIORS = [*RULE_BASED, "random"]


def load_behavior(name: PathLike, **options: Any) -> BehaviorModel:
    """A built-in behavior, an agent file or its folder, or a class named as "module:Class".

    Keywords are the behavior's parameters. An agent file takes one, `observer`, and needs it if
    the agent was trained with an observer written in Python.
    """
    if isinstance(name, str):
        if name in RULE_BASED:
            return make_named("behavior", RULE_BASED, name, options)
        if name == "random":
            return _call(RandomBehavior, options)
        if is_reference(name):
            behavior = import_object(name)
            if isinstance(behavior, type):
                behavior = behavior(**options)
            elif options:
                raise InputError(f"{name} is no class, so it takes no options")
            if not callable(getattr(behavior, "Plan", None)):
                raise InputError(f"{name} is no behavior: it has no method Plan(dt, world)")
            return behavior  # type: ignore[no-any-return]
    path = Path(name)
    if not (path.exists() or path.suffix or os.sep in str(name)):
        check_known("behavior", str(name), BEHAVIORS)
    return _call(load_agent, options, path / AGENT_FILE_NAME if path.is_dir() else path)


def is_reference(text: str) -> bool:
    return bool(re.fullmatch(r"[\w.]+:[\w.]+", text)) and not Path(text).exists()


def import_object(reference: str) -> Any:
    """What "module:name" stands for. The module may lie in the current folder."""
    module_name, _, name = reference.partition(":")
    folder = str(Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # the user's module imports something that is missing
        raise InputError(f"{reference}: no module {module_name!r} here or installed") from None
    if not hasattr(module, name):
        raise InputError(f"{reference}: module {module_name!r} has no {name!r}")
    return getattr(module, name)


def _call(factory: Any, options: dict[str, Any], *arguments: Any) -> BehaviorModel:
    known = list(inspect.signature(factory).parameters)[len(arguments) :]
    for key in options:
        check_known("option", key, known)
    behavior: BehaviorModel = factory(*arguments, **options)
    return behavior
