"""Any supported Gymnasium action space as one choice and one box, which is what networks give.

Inside the package, an action is a row: its choice, its box's numbers, or the choice followed by
those numbers. The discrete parts of a `Dict` or `Tuple` are joined into the one choice, in which
the last part changes fastest, and the continuous parts into the one box.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
import pydantic
from gymnasium import Space, spaces
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from lanewise.common.checks import InputError, finite_array
from lanewise.common.config import LATER, Config

MOST_JOINED_CHOICES = 4096


class ActionPart(Config):
    """Discrete, with `choices` from `first` on, or `size` numbers of the box."""

    key: str | int
    choices: int = Field(default=0, ge=0)
    first: int = 0
    size: Annotated[PositiveInt | None, LATER] = None


class ActionSpace(Config):
    """It has `choices` from `first` on, a box from `low` to `high`, or with `parts`, maybe both."""

    choices: int = Field(default=0, ge=0)
    first: int = 0
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    container: Annotated[Literal["dict", "tuple", "array"] | None, LATER] = None
    parts: Annotated[tuple[ActionPart, ...], LATER] = ()

    @classmethod
    def of(cls, space: Space[Any]) -> Self:
        if isinstance(space, spaces.Dict):
            return cls._joined("dict", {key: space[key] for key in sorted(space.keys())})
        if isinstance(space, spaces.Tuple):
            return cls._joined("tuple", dict(enumerate(space)))
        if isinstance(space, spaces.MultiDiscrete) and space.nvec.ndim == 1:
            return cls._joined("array", {k: space[(k,)] for k in range(len(space))})
        return cls._plain(space)

    @property
    def is_discrete(self) -> bool:
        return not self.low

    @property
    def is_mixed(self) -> bool:
        return bool(self.choices and self.low)

    @property
    def size(self) -> int:
        """How many outputs a network needs: a score for each choice, and then the box's numbers."""
        return self.choices + len(self.low)

    @property
    def members(self) -> Sequence[ActionPart]:
        """Its parts, or else itself as the only one."""
        size = len(self.low) or None
        return self.parts or [ActionPart(key="", choices=self.choices, first=self.first, size=size)]

    def zeros(self, *shape: int) -> NDArray[Any]:
        """Room for a network's actions."""
        if self.is_discrete:
            return np.zeros(shape, np.int64)
        return np.zeros((*shape, self.is_mixed + len(self.low)), np.float32)

    def best(self, outputs: NDArray[Any]) -> NDArray[Any]:
        """A network's actions, from its outputs (batch, size)."""
        if not self.choices:
            return outputs
        chosen = np.asarray(outputs[:, : self.choices].argmax(axis=-1))
        if self.is_discrete:
            return chosen
        return np.column_stack([chosen, outputs[:, self.choices :]]).astype(np.float32)

    def scaled(self, actions: NDArray[Any]) -> NDArray[Any]:
        """A network's actions, which count from 0 or lie within ±1, as rows."""
        if self.is_discrete:
            return np.asarray(actions + self.first) if self.first else actions
        low, high = np.float32(self.low), np.float32(self.high)  # type: ignore[arg-type]
        box = np.clip(
            (low + high) / 2 + (high - low) / 2 * actions[..., -len(self.low) :], low, high
        )
        return np.concatenate([actions[..., :1], box], -1) if self.choices else np.asarray(box)

    def unscaled(self, actions: NDArray[Any]) -> NDArray[Any]:
        """The reverse, for actions that are not mixed."""
        if self.is_discrete:
            return np.asarray(actions - self.first, np.int64)
        low, high = np.array(self.low), np.array(self.high)
        spans = np.where(high > low, high - low, 1)
        return np.asarray(np.clip((2 * actions - low - high) / spans, -1, 1), np.float32)

    def structured(self, rows: NDArray[Any]) -> Any:
        """One row, or a batch of them, as the Gymnasium space has them."""
        if not self.container:
            return rows
        chosen = (rows if self.is_discrete else rows[..., 0]).astype(np.int64)
        values: dict[str | int, Any] = {}
        stride, start = self.choices, int(self.is_mixed)
        for part in self.parts:
            if part.size:
                values[part.key] = rows[..., start : start + part.size].astype(np.float32)
                start += part.size
            else:
                stride //= part.choices
                values[part.key] = part.first + chosen // stride % part.choices
        if self.container == "array":
            return np.stack([*values.values()], -1)
        return values if self.container == "dict" else tuple(values.values())

    def rows(self, actions: Any, batch: tuple[int, ...] = ()) -> NDArray[Any]:
        """The reverse, checked. Numbers outside the box are clipped."""
        chosen, boxes = np.zeros(batch, np.int64), []
        for part, value in zip(self.members, self.split(actions), strict=True):
            name = f"the action's {part.key!r}" if self.container else "the action"
            numbers = finite_array(name, value, (*batch, part.size) if part.size else batch)
            if part.size:
                boxes.append(numbers)
            elif np.isin(numbers - part.first, range(part.choices)).all():
                chosen = chosen * part.choices + (numbers - part.first).astype(np.int64)
            else:
                last = part.first + part.choices - 1
                raise InputError(f"{name} must be a whole number from {part.first} to {last}")
        if self.is_discrete:
            return np.asarray(chosen + self.first)
        box = np.clip(np.concatenate(boxes, -1), self.low, self.high)
        return np.concatenate([np.asarray(chosen)[..., None], box], -1) if self.choices else box

    def split(self, actions: Any) -> Sequence[Any]:
        """What an action, or a batch of them, holds for each of `members`."""
        if not self.container:
            return [actions]
        keys = [part.key for part in self.parts]
        if self.container == "dict" and isinstance(actions, Mapping) and {*actions} == {*keys}:
            return [actions[key] for key in keys]
        if self.container == "array" and not isinstance(actions, Mapping) and np.ndim(actions):
            actions = tuple(np.moveaxis(np.asarray(actions), -1, 0))
        if (
            self.container != "dict"
            and isinstance(actions, tuple | list)
            and len(actions) == len(keys)
        ):
            return actions
        parts = f"the keys {keys}" if self.container == "dict" else f"{len(keys)} parts"
        raise InputError(f"an action needs {parts}, not {actions!r:.80}")

    @classmethod
    def _plain(cls, space: Space[Any]) -> Self:
        if isinstance(space, spaces.Discrete):
            return cls(choices=int(space.n), first=int(space.start))
        if isinstance(space, spaces.Box) and len(space.shape) == 1 and space.is_bounded():
            return cls(low=space.low.tolist(), high=space.high.tolist())
        raise InputError(
            "actions must be Discrete, or a flat and bounded Box, or a Dict or Tuple of those, "
            f"not {space}"
        )

    @classmethod
    def _joined(cls, container: Any, members: Mapping[Any, Space[Any]]) -> Self:
        plain = {key: cls._plain(each) for key, each in members.items()}
        counts = [each.choices for each in plain.values() if each.choices]
        if math.prod(counts) > MOST_JOINED_CHOICES:
            raise InputError(
                f"the discrete parts of an action may have {MOST_JOINED_CHOICES:,} combinations, "
                f"not {math.prod(counts):,}"
            )
        return cls(
            choices=math.prod(counts) if counts else 0,
            low=sum((each.low for each in plain.values()), ()),
            high=sum((each.high for each in plain.values()), ()),
            container=container,
            parts=tuple(
                ActionPart(
                    key=key, choices=each.choices, first=each.first, size=len(each.low) or None
                )
                for key, each in plain.items()
            ),
        )

    @pydantic.model_validator(mode="after")
    def _check_kind(self) -> Self:
        counts = [part.choices for part in self.parts if not part.size]
        fits = (math.prod(counts) if counts else 0) == self.choices and all(counts)
        fits &= sum(part.size or 0 for part in self.parts) == len(self.low)
        if bool(self.container) != bool(self.parts) or (self.parts and not fits):
            raise ValueError("the actions' parts do not make up their choices and their box")
        if not self.size or (self.is_mixed and not self.parts) or len(self.low) != len(self.high):
            raise ValueError("actions have either choices, or as many lows as highs")
        return self
