"""From a name, a file or "module:Class" to a behavior."""

import functools
import importlib.metadata
import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lanewise.behaviors.actions import ActionsChoice, ActionSet, make_actions
from lanewise.behaviors.model import BehaviorModel
from lanewise.behaviors.own_actions import Actions
from lanewise.behaviors.planners import PLANNERS
from lanewise.behaviors.random import RandomBehavior
from lanewise.behaviors.rule_based import RULE_BASED
from lanewise.behaviors.shield import Shield
from lanewise.behaviors.with_recording import WITH_RECORDING
from lanewise.common.checks import InputError, check_known
from lanewise.common.config import make_named
from lanewise.common.references import (
    import_object,
    is_reference,
    miswritten_parameters,
    split_parameters,
)
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import naming
from lanewise.observers.making import ObserverChoice, make_observer
from lanewise.observers.observer import Observer
from lanewise.policies.agent_file import PRETRAINED, load_agent
from lanewise.world.plans import copy_of

CONFIGURED: dict[str, type[Any]] = {**RULE_BASED, **PLANNERS, **WITH_RECORDING}
BEHAVIORS = [*CONFIGURED, "random", "shield"]
# A user's plug-in of such a name may be older than the built-in behavior, and goes first.
_LATER = ("careful", *WITH_RECORDING)
ENTRY_POINTS = "lanewise.behaviors"
# A name, and then a bracket that is no part of a folder's name, or key=value after some separator
_WITH_TAIL = re.compile(r"""(.+?)(\([^/]*|\(['"].*|[([{,: ] *\w+ *=.*)""", re.DOTALL)


def load_behavior(name: PathLike, /, **options: Any) -> BehaviorModel:
    """A built-in or plug-in behavior, an agent file or its folder, or a class as "module:Class".

    Keywords are the behavior's parameters, which may also follow its name: "idm(minimum_gap=3)".
    An agent file takes `observer` and `actions`, which it needs if its own are written in Python,
    and `cvar`, which makes a distributional agent count only that share of its returns, the worst.
    """
    if isinstance(name, str):
        name, written = split_parameters(name)
        options = written | options
        if name in CONFIGURED and not (name in _LATER and name in _plug_ins()):
            return make_named("behavior", CONFIGURED, name, options)  # type: ignore[no-any-return]
        if name == "random":
            return _call(name, RandomBehavior, options)
        if name == "shield":
            return _call(name, Shield, _with_parts_loaded(options))
        if is_reference(name):
            return _made(name, import_object(name), options)
        if name in _plug_ins():
            return _made(name, _plug_ins()[name].load(), options)
        if has_miswritten_parameters(name):
            raise miswritten_parameters(name)
    path = Path(name)
    if (file := Path(str(name).partition(":")[0])).suffix == ".py":
        raise InputError(f"{name}: name a planner by its module and class, as {file.stem}:Class")
    if not (os.path.exists(name) or path.suffix or os.sep in str(name)):  # noqa: PTH110 (to Path, an empty text is the current folder)
        check_known("behavior", str(name), [*BEHAVIORS, *PRETRAINED, *_plug_ins()])
    if isinstance(options.get("observer"), str):
        options["observer"] = load_observer(options["observer"])
    if isinstance(options.get("actions"), str):
        options["actions"] = load_actions(options["actions"])
    return _call(str(name), functools.partial(load_agent, path), options)


def is_agent_file(text: str) -> bool:
    """Whether `load_behavior` takes it for one."""
    name, _ = split_parameters(text)
    return not (name in BEHAVIORS or is_reference(name) or name in _plug_ins())


def has_miswritten_parameters(name: str) -> bool:
    """Whether a name that `split_parameters` has left is a behavior's, followed by something else.

    A missing file such as "run (2)/agent.safetensors" is not taken for that.
    """
    found = _WITH_TAIL.fullmatch(name)
    if not found or os.path.exists(name):  # noqa: PTH110 (Path raises on a long text)
        return False
    head = found[1].rstrip()
    is_agent = head == found[1] and os.path.exists(head)  # noqa: PTH110
    return is_agent or is_reference(head) or head in (*BEHAVIORS, *PRETRAINED, *_plug_ins())


def load_observer(choice: ObserverChoice) -> Observer:
    """As `make_observer`, but also from "module:Class", and from several with commas between."""
    if isinstance(choice, str) and "," in choice:
        return make_observer([load_observer(each.strip()) for each in choice.split(",")])
    return make_observer(_own_object(choice, Observer))


def load_actions(choice: ActionsChoice) -> ActionSet:
    """As `make_actions`, but also from "module:Class"."""
    return make_actions(_own_object(choice, Actions))


def _own_object(choice: Any, base: type) -> Any:
    """An object of what a reference names. Any other choice is returned as it is."""
    if not (isinstance(choice, str) and is_reference(choice)):
        return choice
    found = import_object(choice)
    if isinstance(found, type) and issubclass(found, base):
        if inspect.isabstract(found):
            missing = " and ".join(sorted(getattr(found, "__abstractmethods__", ())))
            raise InputError(f"{choice} has to define {missing}")
        try:
            inspect.signature(found).bind()
        except TypeError as error:
            raise InputError(f"{choice}: {error}. Name an object of the class instead") from None
        found = found()
    if not isinstance(found, base):
        raise InputError(f"{choice} is no subclass of lanewise.{base.__name__}")
    return found


@functools.cache
def _plug_ins() -> dict[str, importlib.metadata.EntryPoint]:
    return {each.name: each for each in importlib.metadata.entry_points(group=ENTRY_POINTS)}


def _with_parts_loaded(options: dict[str, Any]) -> dict[str, Any]:
    def loaded(part: Any) -> Any:
        if isinstance(part, int | float | dict | list | tuple):
            raise InputError(f"shield: {part!r:.80} is no behavior, such as 'idm'")
        return load_behavior(part) if isinstance(part, str | os.PathLike) else part

    parts = {key: loaded(options[key]) for key in options.keys() & {"behavior", "fallback"}}
    if "pool" in options:
        if not isinstance(options["pool"], list | tuple):
            raise InputError("shield: pool must be a list of behaviors, such as ['idm', 'mobil']")
        parts["pool"] = [*map(loaded, options["pool"])]
    return options | parts


def _made(name: str, found: Any, options: dict[str, Any]) -> BehaviorModel:
    """`found` is a class, a function that makes a behavior, or a behavior."""
    if isinstance(found, type) or inspect.isfunction(found):
        if inspect.isabstract(found):
            raise InputError(f"{name} is no behavior: it has no method Plan(dt, world)")
        found = _call(name, found, options)
    elif options:
        raise InputError(f"{name} is no class, so it takes no options")
    elif hasattr(found, "Plan"):
        found = copy_of(found)  # as new as an object of a class would be
    if not callable(getattr(found, "Plan", None)):
        raise InputError(f"{name} is no behavior: it has no method Plan(dt, world)")
    return found  # type: ignore[no-any-return]


def _call(name: str, factory: Callable[..., Any], options: dict[str, Any]) -> BehaviorModel:
    try:
        signature = inspect.signature(factory)
    except ValueError:  # a class from an extension module may have none
        return factory(**options)  # type: ignore[no-any-return]
    with naming(name):
        if not any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
            for key in options:
                check_known("option", key, signature.parameters)
        try:
            signature.bind(**options)
        except TypeError as error:
            raise InputError(f"{error}. Write {name}(key=value)") from None
    return factory(**options)  # type: ignore[no-any-return]
