"""Several observers as one, whose observations make a `Dict`."""

import abc
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import pydantic
from pydantic import Field

from lanewise.common.config import NamedConfig, make_named
from lanewise.common.native import core
from lanewise.observers.builtin import OBSERVERS, NativeObserver
from lanewise.observers.observer import Observer
from lanewise.world.world import ObservedWorld


class _Parts(Observer):
    """Several observers, whose observations make a `Dict`."""

    @property
    @abc.abstractmethod
    def observers(self) -> Mapping[str, Observer]:
        """By their keys."""

    @functools.cached_property
    def space(self) -> gymnasium.Space[Any]:
        """The `Dict` of its parts' spaces."""
        return gymnasium.spaces.Dict({key: each.space for key, each in self.observers.items()})

    @functools.cached_property
    def feature_names(self) -> Sequence[str]:
        """Those of its parts, each after its key."""
        parts = sorted(self.observers.items())
        return [f"{key}.{name}" for key, each in parts for name in each.feature_names]


@OBSERVERS.add
class DictObserver(_Parts, NativeObserver):
    """Several built-in observers, whose observations make a `Dict` with the keys of `parts`."""

    name = "dict"
    parts: dict[str, Any] = Field(min_length=1)

    @functools.cached_property
    def observers(self) -> Mapping[str, NativeObserver]:
        """The observer of each key."""
        return {key: _builtin(self.parts[key]) for key in sorted(self.parts)}

    @functools.cached_property
    def native(self) -> core.Observer:
        """Internal: the core's observer."""
        return core.Observer([each.native for each in self.observers.values()])

    @pydantic.field_validator("parts")
    @classmethod
    def _as_plain_data(cls, parts: dict[str, Any]) -> dict[str, Any]:
        """With their blocks, so that a later block changes no stored agent."""
        return {key: NamedConfig.to_dict(_builtin(each)) for key, each in parts.items()}


class ObserverDict(_Parts):
    """Several observers, of which some are written in Python."""

    def __init__(self, observers: Mapping[str, Observer]) -> None:
        self._observers = observers

    @property
    def observers(self) -> Mapping[str, Observer]:
        return self._observers

    def observe(self, world: ObservedWorld) -> Any:
        return {key: each.observe(world) for key, each in self._observers.items()}


def _builtin(choice: Any) -> NativeObserver:
    return make_named("observer", OBSERVERS, choice, {})
