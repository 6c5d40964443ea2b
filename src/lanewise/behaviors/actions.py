"""Action sets: what a policy's output means."""

import abc
import functools
import math
from collections.abc import Mapping
from typing import Annotated, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lanewise.common.checks import Floats, InputError, float_array
from lanewise.common.config import BuildingConfig, by_name, make_named
from lanewise.common.native import core
from lanewise.world.world import ObservedWorld

Acceleration = Annotated[float, Field(ge=-8, le=4)]  # m/s²
SteeringAngle = Annotated[float, Field(ge=-math.pi / 4, le=math.pi / 4)]  # rad


class ActionSet(BuildingConfig):
    @abc.abstractmethod
    def _build(self) -> core.ActionSet: ...

    @property
    def space(self) -> gymnasium.spaces.Space[Any]:
        if choices := self.native.choices:
            return gymnasium.spaces.Discrete(choices)
        return gymnasium.spaces.Box(-1.0, 1.0, (2,), np.float32)

    @functools.cached_property
    def native(self) -> core.ActionSet:
        return self._build()

    def shaped(self, actions: Any, batch: tuple[int, ...] = ()) -> Floats:
        shape = batch if self.native.choices else (*batch, 2)
        return float_array(f"{self.name} action{'s' if batch else ''}", actions, shape)

    def checked(self, actions: Any, batch: tuple[int, ...] = ()) -> Floats:
        values = self.shaped(actions, batch)
        try:
            self.native.check(values)
        except ValueError as error:
            raise InputError(f"{self.name} {error}") from None
        return values

    def numbers(self, action: Any) -> list[float]:
        """One action, checked. A plain choice is spared the detour through an array."""
        if type(action) in (int, np.int64) and 0 <= action < self.native.choices:
            return [float(action)]
        return self.checked(action).reshape(-1).tolist()

    def command(self, world: ObservedWorld, action: Any, period: float) -> core.Command:
        return self.native.command(world.native, self.numbers(action), period)

    def mask(self, world: ObservedWorld) -> NDArray[np.bool_]:
        return self.native.mask(world.native)


class MacroActions(ActionSet):
    """0-4: hold the target lane at 0, +1, +4, -1, -5 m/s². 5, 6: move it left, right."""

    name = "macro"

    def _build(self) -> core.ActionSet:
        return core.ActionSet.macro()


class ContinuousActions(ActionSet):
    """Acceleration and steering, each from -1 to 1."""

    name = "continuous"
    max_steering: SteeringAngle = Field(0.2, gt=0)
    steering_rate: float | None = Field(None, gt=0, le=10)  # rad/s; if set, 1 turns this fast

    def _build(self) -> core.ActionSet:
        return core.ActionSet.continuous(self.max_steering, self.steering_rate or 0.0)


class PrimitiveActions(ActionSet):
    """Action `i * len(steering_angles) + j` holds acceleration `i` and steering angle `j`."""

    name = "primitives"
    accelerations: tuple[Acceleration, ...] = Field((-5, -2, 0, 1, 4), min_length=1, max_length=64)
    steering_angles: tuple[SteeringAngle, ...] = Field(
        (-0.1, -0.02, 0, 0.02, 0.1), min_length=1, max_length=64
    )

    def _build(self) -> core.ActionSet:
        return core.ActionSet.primitives(self.accelerations, self.steering_angles)


ACTION_SETS = by_name(MacroActions, ContinuousActions, PrimitiveActions)
ActionsChoice = str | Mapping[str, Any] | ActionSet


def make_actions(name: ActionsChoice = "macro", /, **options: Any) -> ActionSet:
    """An action set, by name or from its `to_dict()`."""
    return make_named("action set", ACTION_SETS, name, options)
