"""From the words on the command line to the arguments of the Python interface."""

import json
from collections.abc import Iterable
from typing import Any

from lanewise._checks import InputError
from lanewise.behaviors.model import BehaviorModel
from lanewise.loading import BEHAVIORS, import_object, is_reference, load_behavior
from lanewise.observers.builtin import make_observer
from lanewise.observers.observer import Observer

_NAMING_KEYS = {"file", "map", "lane"}  # a name such as 1.10 only looks like a number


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
    if not is_reference(text):
        return make_observer(choice(text))
    found = import_object(text)
    found = found() if isinstance(found, type) else found
    if not isinstance(found, Observer):
        raise InputError(f"{text} is no subclass of lanewise.Observer")
    return found


def reward(words: Iterable[str] | None) -> dict[str, Any]:
    """Weights, and `name=module:function` for terms of the user's own."""
    return {
        name: import_object(value) if isinstance(value, str) and is_reference(value) else value
        for name, value in assignments(words).items()
    }


def behavior(text: str, observer_text: str | None) -> BehaviorModel:
    is_agent_file = text not in BEHAVIORS and not is_reference(text)
    if observer_text is not None and is_agent_file:
        return load_behavior(text, observer=observer(observer_text))
    return load_behavior(text)
