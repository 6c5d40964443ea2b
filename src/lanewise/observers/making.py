"""From a name or a list to an observer, and from any observer to its flat features."""

from collections.abc import Mapping, Sequence
from typing import Any

from lanewise.common.checks import InputError
from lanewise.common.config import make_named
from lanewise.observers.builtin import OBSERVERS, NativeObserver
from lanewise.observers.combined import DictObserver, ObserverDict
from lanewise.observers.observer import Features, Observer, checked_features
from lanewise.world.world import ObservedWorld

ObserverChoice = str | Mapping[str, Any] | Observer | Sequence[Any]


def features_of(observer: Observer, world: ObservedWorld) -> Features:
    """What any observer sees, flat. The built-in ones keep their bounds, so need no check."""
    if isinstance(observer, NativeObserver):
        return observer.native.observe(world.native)
    return checked_features(observer, world)


def make_observer(name: ObserverChoice = "frenet", /, **options: Any) -> Observer:
    """A built-in observer, by name or from its `to_dict()`. An Observer is returned as it is.

    A list of these gives one whose observations are a `Dict`, with their names or their classes'
    as keys. A mapping without a "name" does so with keys of your own.
    """
    if isinstance(name, Observer) and not options:
        return name
    if isinstance(name, list | tuple):
        parts = [*map(make_observer, name)]
        name = {getattr(each, "name", type(each).__name__): each for each in parts}
        if len(name) < len(parts):
            raise InputError("two observers have one name: give them as a mapping, with your keys")
    if isinstance(name, Mapping) and "name" not in name:
        observers = {key: make_observer(each) for key, each in name.items()}
        if not all(isinstance(each, NativeObserver) for each in observers.values()):
            return ObserverDict(observers)
        name = {"name": DictObserver.name, "parts": observers}
    return make_named("observer", OBSERVERS, name, options)
