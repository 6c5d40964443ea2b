"""The behaviors of a benchmark."""

import contextlib
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from lanewise.behaviors.learned import LearnedBehavior
from lanewise.common.checks import InputError
from lanewise.common.config import NamedConfig, python_marker
from lanewise.common.references import split_parameters, with_parameters
from lanewise.fileio.files import PathLike
from lanewise.loading import CONFIGURED, load_behavior
from lanewise.world.plans import check_planner, copy_of
from lanewise.world.world import Planner

BehaviorChoice = PathLike | Planner


class BehaviorSpec(NamedTuple):
    text: str | None  # from which `load_behavior` makes it, if there is any
    behavior: Planner | None  # None for a user's class, which each episode makes from the text
    description: dict[str, Any]
    module: str  # of its class

    @classmethod
    def of(cls, choice: BehaviorChoice) -> Self:
        text = os.fspath(choice) if isinstance(choice, str | os.PathLike) else None
        behavior: Any = choice if text is None else load_behavior(choice)  # type: ignore[arg-type]
        check_planner(behavior)
        description: dict[str, Any] = {"name": text} if text else python_marker(behavior)
        if is_built_in := type(behavior) in CONFIGURED.values():
            description = behavior.to_dict()
            text = text or _text_of(behavior)
        # Ours travel as objects, so that a cluster's nodes need no agent files.
        is_kept = text is None or is_built_in or isinstance(behavior, LearnedBehavior)
        return cls(text, behavior if is_kept else None, description, type(behavior).__module__)

    @property
    def files(self) -> list[Path]:
        """Those that its text names, parameters included."""
        return [Path(each) for each in _texts_in(self.text) if os.path.exists(each)]  # noqa: PTH110

    def fresh(self) -> Planner:
        """For one episode, which so does not depend on those before it."""
        if self.behavior is None:
            assert self.text
            return load_behavior(self.text)
        return copy_of(self.behavior)

    def seeded(self, seed: int) -> Planner:
        """A fresh one, made and run after the global generators were seeded."""
        modules = len(sys.modules)
        seed_generators(seed)
        behavior = self.fresh()
        # A first import may have drawn numbers, or brought in torch, which was not yet seeded.
        if len(sys.modules) > modules:
            seed_generators(seed)
            behavior = self.fresh()
        return behavior


HOSTS_OWN_DRIVER = BehaviorSpec("host", None, {"name": "host"}, "")


def seed_generators(seed: int) -> None:
    """The global ones, so that a planner that draws from them can be repeated."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _text_of(behavior: NamedConfig) -> str:
    return with_parameters(behavior.name, behavior.model_dump(mode="json", exclude_defaults=True))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for each in value:
            yield from _texts_in(each)
    elif isinstance(value, str):
        name, parameters = value, dict[str, Any]()
        with contextlib.suppress(InputError):  # a parameter may be any text
            name, parameters = split_parameters(value)
        yield name
        yield from _texts_in([*parameters.values()])
