"""Action sets: what a policy's output means."""

import copy
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lanewise.behaviors.action_space import ActionSpace
from lanewise.behaviors.own_actions import Actions, Command
from lanewise.common.checks import Floats, InputError, finite_array, float_array
from lanewise.common.config import BuildingConfig, Registry, make_named, python_marker
from lanewise.common.native import core
from lanewise.world.world import ObservedWorld

Acceleration = Annotated[float, Field(ge=-8, le=4)]  # m/s²
SteeringAngle = Annotated[float, Field(ge=-math.pi / 4, le=math.pi / 4)]  # rad
Views = Sequence[ObservedWorld | None]  # for each action, if it `needs_view` and has a vehicle


class ActionSet(BuildingConfig):
    """What a policy's output asks of the vehicle, from `make_actions`. It never changes."""

    # Internal: whether its actions choose a target lane, rather than steer.
    tracks_lane: ClassVar[bool] = False
    # Internal: whether our trainers and their agents choose only among the possible actions.
    is_masked: ClassVar[bool] = False
    # Internal: whether the core takes its actions as they are, and whether they depend on a view.
    is_native: ClassVar[bool] = True
    needs_view: ClassVar[bool] = False
    # Internal: the odds of each choice for a policy that has yet to learn; by default, equal.
    first_odds: ClassVar[tuple[float, ...]] = ()

    @property
    def space(self) -> gymnasium.spaces.Space[Any]:
        """The Gymnasium space of one action."""
        if self.choices:
            return gymnasium.spaces.Discrete(self.choices)
        return gymnasium.spaces.Box(-1.0, 1.0, (self.native.width,), np.float32)

    @functools.cached_property
    def native(self) -> core.ActionSet:
        """Internal: the core's action set of the same name."""
        return core.ActionSet(self.name, self.core_options())

    @functools.cached_property
    def choices(self) -> int:
        """Internal: how many actions there are to choose from; 0 if they are continuous."""
        return self.native.choices

    @functools.cached_property
    def layout(self) -> ActionSpace:
        """Internal: how its actions are held as rows, which the methods below take."""
        return ActionSpace.of(self.space)

    def rows(self, actions: Any, batch: tuple[int, ...] = ()) -> Any:
        """Internal: actions as `space` has them, as rows."""
        return actions

    def shaped(self, actions: Any, batch: tuple[int, ...] = (), views: Views = ()) -> Floats:
        """Internal: as the core takes them, in an array whose shape begins with `batch`."""
        shape = batch if self.choices else (*batch, self.native.width)
        return float_array(f"{self.name} action{'s' if batch else ''}", actions, shape)

    def checked(self, actions: Any, batch: tuple[int, ...] = (), views: Views = ()) -> Floats:
        """Internal: like `shaped`, and each of them is one of this set."""
        values = self.shaped(actions, batch, views)
        try:
            self.native.check(values)
        except ValueError as error:
            raise InputError(f"{self.name} {error}") from None
        return values

    def numbers(self, action: Any, view: ObservedWorld | None = None) -> list[float]:
        """Internal: one action, checked. A plain choice is spared the detour through an array."""
        if type(action) in (int, np.int64) and 0 <= action < self.choices:
            return [float(action)]
        return self.checked(action, (), [view]).reshape(-1).tolist()

    def command(self, world: ObservedWorld, action: Any, period: float) -> core.Command:
        """Internal: what an action asks of a vehicle for `period` seconds."""
        return self.native.command(world.native, self.numbers(action, world), period)

    def mask(self, world: ObservedWorld) -> NDArray[np.bool_]:
        """Internal: which of its choices are possible."""
        return self.native.mask(world.native)


ACTION_SETS = Registry[ActionSet]()


@ACTION_SETS.add
class SmoothActions(ActionSet):
    """Fifteen choices, which the vehicle takes up without a jolt.

    Actions 0 to 7 ask for 0, +0.5, +1.2, +2.2, -0.5, -1.2, -2.4 and -3.7 m/s², and 8 for full
    braking. Actions 9 and 10 change lanes to the left and to the right. Actions 11 to 14 drive on
    the lane's centre line, to the left of it, to the right of it, and out into the oncoming lane.
    """

    name = "smooth"
    tracks_lane = is_masked = True
    # With equal odds, a beginner would brake to a halt, and never finish a lane change.
    first_odds = (20, 20, 20, 10, 15, 8, 4, 2, 0.2, 2, 2, 2, 0.3, 0.3, 0.3)


@ACTION_SETS.add
class MacroActions(ActionSet):
    """Seven choices, while the lane tracker steers.

    Actions 0 to 4 hold the target lane at 0, +1, +4, -1 and -5 m/s². Actions 5 and 6 move the
    target one lane to the left and to the right.
    """

    name = "macro"
    tracks_lane = True


@ACTION_SETS.add
class ContinuousActions(ActionSet):
    """Acceleration and steering, each from -1 to 1."""

    name = "continuous"
    max_steering: SteeringAngle = Field(0.2, gt=0)
    steering_rate: float | None = Field(None, gt=0, le=10)  # rad/s; if set, 1 turns this fast


@ACTION_SETS.add
class PrimitiveActions(ActionSet):
    """Action `i * len(steering_angles) + j` holds acceleration `i` and steering angle `j`."""

    name = "primitives"
    accelerations: tuple[Acceleration, ...] = Field((-5, -2, 0, 1, 4), min_length=1, max_length=64)
    steering_angles: tuple[SteeringAngle, ...] = Field(
        (-0.1, -0.02, 0, 0.02, 0.1), min_length=1, max_length=64
    )


class _SpelledOutActions(ActionSet):
    """Python turns each action into the four numbers of a command, as the core takes them."""

    is_native = False

    @functools.cached_property
    def native(self) -> core.ActionSet:
        """Internal: the core's action set that takes such numbers."""
        return core.ActionSet("spelled_out", {})

    def rows(self, actions: Any, batch: tuple[int, ...] = ()) -> Any:
        """Internal: actions as `space` has them, as rows."""
        return self.layout.rows(actions, batch)


@ACTION_SETS.add
class MixedActions(_SpelledOutActions):
    """A `Dict` of a `lane` and an `acceleration`, while the lane tracker steers.

    The lane is 0 to keep the target lane, and 1 or 2 to move it to the left or to the right. The
    acceleration is from -1 to 1, which stand for -5 and +4 m/s², or else one of `accelerations`.
    """

    name = "mixed"
    tracks_lane = True
    accelerations: tuple[Acceleration, ...] | None = Field(None, min_length=1, max_length=64)

    @property
    def space(self) -> gymnasium.spaces.Space[Any]:
        """The Gymnasium space of one action."""
        spaces = gymnasium.spaces
        pedal: Any = self.accelerations and spaces.Discrete(len(self.accelerations))
        return spaces.Dict(
            {"acceleration": pedal or spaces.Box(-1, 1, (1,)), "lane": spaces.Discrete(3)}
        )

    def shaped(self, actions: Any, batch: tuple[int, ...] = (), views: Views = ()) -> Floats:
        """Internal: as the core takes them."""
        parts, commands = self.layout.structured(np.asarray(actions)), np.zeros((*batch, 4))
        if self.accelerations:
            commands[..., 0] = np.take(self.accelerations, parts["acceleration"])
        else:
            commands[..., 0] = np.interp(parts["acceleration"][..., 0], (-1, 0, 1), (-5, 0, 4))
        commands[..., 3] = np.take((0, 1, -1), parts["lane"])
        return commands


class UsersActions(_SpelledOutActions):
    """What `make_actions` makes of an `Actions` object."""

    name = "own"
    needs_view = True
    source: Any

    @property
    def space(self) -> gymnasium.spaces.Space[Any]:
        """The Gymnasium space of one action."""
        if not isinstance(space := getattr(self.source, "space", None), gymnasium.Space):
            raise InputError(f"{type(self.source).__name__} has to define its Gymnasium space")
        return copy.deepcopy(space)

    def to_dict(self) -> dict[str, Any]:
        """It only names the class, since files never run code."""
        return python_marker(self.source)

    def shaped(self, actions: Any, batch: tuple[int, ...] = (), views: Views = ()) -> Floats:
        """Internal: as the core takes them."""
        rows, commands = np.asarray(actions if batch else [actions]), np.zeros((len(views), 4))
        for index, view in enumerate(views):
            if view is not None:
                action = self.layout.structured(rows[index])
                commands[index] = self._spelled_out(self.source.command(action, view))
        return commands.reshape(*batch, 4)

    def _spelled_out(self, command: Any) -> Floats:
        name = f"the command of {type(self.source).__name__}"
        if not isinstance(command, Command):
            raise InputError(f"{name} must be a lanewise.Command, not {command!r:.80}")
        acceleration, side, steering = command
        is_steered = steering is not None
        if side not in ((0,) if is_steered else (-1, 0, 1)):
            raise InputError(f"{name} needs a lane_change of -1, 0 or 1, and of 0 if it steers")
        return finite_array(name, [acceleration, is_steered, steering or 0.0, side], (4,))


ActionsChoice = str | Mapping[str, Any] | ActionSet | Actions


def make_actions(name: ActionsChoice = "macro", /, **options: Any) -> ActionSet:
    """An action set, by name or from its `to_dict()`, or from an `Actions` of your own."""
    if isinstance(name, Actions | UsersActions) and not options:
        return name if isinstance(name, UsersActions) else UsersActions(source=name)
    return make_named("action set", ACTION_SETS, name, options)
