"""From the words on the command line to the arguments of the Python interface."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from lanewise.behaviors.actions import ActionSet
from lanewise.common.checks import InputError
from lanewise.common.references import import_object, is_reference, with_parameters
from lanewise.loading import is_agent_file, load_actions, load_observer
from lanewise.observers.observer import Observer

_NAMING_KEYS = {"agent", "file", "map", "lane"}  # a name such as 1.10 only looks like a number


def assignments(words: Iterable[str] | None) -> dict[str, Any]:
    """`lanes=3` and `drivers.time_headway=[1,2]` as nested options. Values are JSON or text."""
    options: dict[str, Any] = {}
    for word in words or ():
        path, equals, text = word.partition("=")
        if not equals:
            raise InputError(f"{word!r} is not of the form KEY=VALUE")
        *parents, key = path.split(".")
        table = options
        for parent in parents:
            table = table.setdefault(parent, {})
            if not isinstance(table, dict):
                raise InputError(f"{parent!r} is given both a value and parts")
        table[key] = _value(key, text)
    return options


def _value(key: str, text: str) -> Any:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text if key in _NAMING_KEYS and isinstance(value, int | float) else value


def choice(text: str) -> str | dict[str, Any]:
    """A name, or a JSON object of `name` and options."""
    if not text.lstrip().startswith("{"):
        return text
    try:
        options: dict[str, Any] = json.loads(text)
    except ValueError as error:
        raise InputError(f"{text} is not JSON: {error}") from None
    return options


def observer(text: str) -> Observer:
    return load_observer(choice(text))


def actions(text: str) -> ActionSet:
    return load_actions(choice(text))


def reward(words: Iterable[str] | None) -> dict[str, Any]:
    """Weights, and `name=module:function` for terms of the user's own."""
    return {
        name: import_object(value) if isinstance(value, str) and is_reference(value) else value
        for name, value in assignments(words).items()
    }


def behaviors(
    names: Sequence[str], observer_text: str | None, cvar: float | None
) -> dict[str, str]:
    """Each as typed, and as `load_behavior` takes it. The options go to the agent files."""
    files = [*filter(is_agent_file, names)]
    options: dict[str, Any] = {}
    if observer_text is not None:
        options["observer"] = choice(observer_text)
    if cvar is not None:
        options["cvar"] = cvar
    if options and not files:
        raise InputError(f"--{min(options)} is for agent files, and no behavior is one")
    return {name: with_parameters(name, options) if name in files else name for name in names}
