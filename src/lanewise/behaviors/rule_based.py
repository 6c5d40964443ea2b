"""The drivers that the core runs by itself, deciding at every sub-step."""

import abc
import functools
from typing import Annotated, ClassVar

from pydantic import Field

from lanewise.behaviors.actions import Acceleration
from lanewise.behaviors.memory import Decision, latest_command, recall
from lanewise.behaviors.model import BehaviorModel
from lanewise.common.checks import Floats, duration_in_seconds
from lanewise.common.config import BuildingConfig, Registry
from lanewise.common.native import core
from lanewise.world.plans import RunsInCore
from lanewise.world.view import View
from lanewise.world.world import ObservedWorld

Speed = Annotated[float, Field(ge=0.1, le=50)]  # m/s
Headway = Annotated[float, Field(ge=0, le=10)]  # s
Gap = Annotated[float, Field(ge=0.5, le=50)]  # m
Effort = Annotated[float, Field(ge=0.1, le=8)]  # m/s²
Share = Annotated[float, Field(ge=0, le=1)]
Threshold = Annotated[float, Field(ge=0, le=8)]  # m/s²


class NativeBehavior(BuildingConfig, BehaviorModel, RunsInCore):
    """`World.set_behavior` installs it in the core. Elsewhere, `Plan` runs it on a prediction."""

    @abc.abstractmethod
    def control(self) -> core.Driver | core.Command:
        """Internal: the driver or the standing command that it is in the core."""

    def install(
        self, world: core.World, vehicle_id: int, lane_shift: int = 0, offset: float = 0.0
    ) -> None:
        """Internal: let the core drive a vehicle as this behavior does."""
        control = self._control
        if isinstance(control, core.Driver):
            world.set_driver(vehicle_id, control, lane_shift, offset)
        else:
            world.set_command(vehicle_id, control)

    @functools.cached_property
    def _control(self) -> core.Driver | core.Command:
        return self.control()

    def intended_command(self, world: View) -> core.Command:
        return latest_command(self, world)

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        dt = duration_in_seconds("dt", dt)
        decisions, world = recall(self, world)
        future = world.native.predict()
        self.install(future, world.ego_id, world.target_side, world.native.command.offset)
        trajectory = future.trace(dt)
        decisions.append(Decision.of(core.Observed(future, world.ego_id), world.time, dt))
        return trajectory


RULE_BASED = Registry[NativeBehavior]()


@RULE_BASED.add
class Idm(NativeBehavior):
    """Follows the car ahead by the Intelligent Driver Model, and keeps its lane."""

    name = "idm"
    lane_policy: ClassVar[core.LanePolicy] = core.LanePolicy.KEEP

    desired_speed: Speed | None = None  # the speed limit by default
    time_headway: Headway = 1.5
    minimum_gap: Gap = 2.0
    max_acceleration: Effort = 1.7
    comfortable_braking: Effort = 1.67

    def control(self) -> core.Driver:
        return core.Driver(self.lane_policy, **dict(self))


@RULE_BASED.add
class Mobil(Idm):
    """Also changes lanes when that pays, by MOBIL, and leaves a lane that ends."""

    name = "mobil"
    lane_policy = core.LanePolicy.MOBIL

    politeness: Share = 0.2
    threshold: Threshold = 0.2
    safe_braking: Effort = 4.0


@RULE_BASED.add
class GapMerge(Mobil):
    """Lines up with a gap on the way to its goal lane and takes it. Once there, it overtakes."""

    name = "gap-merge"
    lane_policy = core.LanePolicy.GAP_MERGE

    # Tuned for success by random search on merging episodes from seed 1,000,000 on.
    time_headway: Headway = 0.2
    minimum_gap: Gap = 0.9
    max_acceleration: Effort = 4.0
    comfortable_braking: Effort = 6.0
    politeness: Share = 0.0
    safe_braking: Effort = 7.0


_BRIEF_PLAN, _BRAKING_PER_SECOND = 0.25, 6.0  # s, and m/s² for each second more
_RESERVED_SHARE = 0.7


@RULE_BASED.add
class Careful(GapMerge):
    """Drives as a passenger would wish: lawfully, smoothly, at a distance, and with courtesy."""

    name = "careful"

    time_headway: Annotated[float, Field(ge=1, le=10)] = 1.1
    minimum_gap: Gap = 2.0
    max_acceleration: Effort = 2.2
    comfortable_braking: Effort = 1.8
    politeness: Share = 0.05
    safe_braking: Effort = 3.0

    def control(self) -> core.Driver:
        return core.Driver(self.lane_policy, is_careful=True, **dict(self))

    @functools.cached_property
    def _reserved(self) -> "Careful":
        """Itself in a vehicle that obeys late or noisily, which needs a reserve to stay smooth."""
        most = max(_RESERVED_SHARE * self.max_acceleration, 0.1)
        return Careful(**dict(self) | {"max_acceleration": most})

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        dt = duration_in_seconds("dt", dt)
        decisions, world = recall(self, world)
        traffic, controls = decisions[-1].memory if decisions else (core.TrafficEstimate(), None)
        future, traffic = world.snapshot.predict_strangers(world.ego_id, traffic)
        # The longer it will not look again, the more it has to allow for its leader's braking.
        braking = min(_BRAKING_PER_SECOND * (dt - _BRIEF_PLAN), 5)
        if braking > 0 and (leader := world.leader()):
            future.set_command(leader.id, core.Command(-braking))
        driver = self._reserved if world.snapshot.acts_imperfectly(world.ego_id) else self
        driver.install(future, world.ego_id, world.target_side, world.native.command.offset)
        # It goes on from the pedals and the wheel as it left them, which a snapshot does not tell.
        future.ego_controls = controls or future.ego_controls
        trajectory = future.trace(dt)
        memory = traffic, future.ego_controls
        decisions.append(Decision.of(core.Observed(future, world.ego_id), world.time, dt, memory))
        return trajectory


@RULE_BASED.add
class Constant(NativeBehavior):
    """Keeps its lane at a constant acceleration, whatever is ahead."""

    name = "constant"
    acceleration: Acceleration = 0.0

    def control(self) -> core.Command:
        return core.Command(self.acceleration)
