"""The behaviors that are told a recording's future, as no real driver is."""

import numpy as np
from pydantic import Field

from lanewise.behaviors.model import BehaviorModel
from lanewise.common.checks import Floats, InputError, duration_in_seconds
from lanewise.common.config import NamedConfig, by_name
from lanewise.common.native import core
from lanewise.world.plans import PLAN_HORIZON
from lanewise.world.world import ObservedWorld

_ON_PLAN = 0.05  # m and m/s
_STEP, _REJOINING = 0.05, 2.5  # s


class Foresight(NamedConfig, BehaviorModel):
    """Solves a planning problem as CommonRoad poses it, with the others' trajectories given."""

    name = "foresight"
    beam_width: int = Field(1000, ge=1, le=100_000)

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        end = world.time + duration_in_seconds("dt", dt)
        plan: Floats | None = world.memory.get(self)
        if plan is None or plan[-1, 0] < end or not _is_on(plan, world):
            if not world.native.is_in_recording or world.goal is None:
                raise InputError("foresight needs a recording, such as a CommonRoad file")
            plan = world.memory[self] = core.plan_with_foresight(world.native, self.beam_width)
        return np.vstack([world.ego_state, plan[plan[:, 0] > world.time + core.TIME_TOLERANCE]])


class Recorded(NamedConfig, BehaviorModel):
    """Drives as the recorded driver did whose place it has taken, and makes up for any error."""

    name = "recorded"

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        from scipy.interpolate import CubicHermiteSpline

        length = max(duration_in_seconds("dt", dt), PLAN_HORIZON)
        ahead = np.linspace(0, length, round(length / _STEP) + 1)
        states = world.native.recorded_states(world.time + ahead)
        if not len(states):
            raise InputError("the behavior 'recorded' needs the place of a recorded vehicle")
        own, forward = world.ego_state, np.exp(1j * states[:, 3])
        error = complex(*(own - states[0])[1:3])
        drift = own[4] * np.exp(1j * own[3]) - states[0, 4] * forward[0]
        fading = CubicHermiteSpline([0, _REJOINING], [error, 0], [drift, 0])
        shift, rate = (fading(np.minimum(ahead, _REJOINING), order) for order in (0, 1))
        velocity = states[:, 4] + rate / forward  # along the recorded heading, and to its left
        states[:, 1:3] += np.column_stack([shift.real, shift.imag])
        states[:, 3] += np.arctan2(velocity.imag, np.maximum(velocity.real, 1))
        states[:, 4] = np.abs(velocity) * (velocity.real > 0)
        states[0] = own
        return states


WITH_RECORDING = by_name(Foresight, Recorded)


def _is_on(plan: Floats, world: ObservedWorld) -> bool:
    planned = core.interpolate(plan, world.time - plan[0, 0])
    return bool(np.abs(planned - world.ego_state)[[1, 2, 4]].max() < _ON_PLAN)
