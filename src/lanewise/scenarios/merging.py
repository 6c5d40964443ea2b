"""A dense merge, with the dimensions of BARK-ML's."""

from pydantic import Field

from lanewise._native import core
from lanewise.behaviors.rule_based import Speed
from lanewise.evaluators.reward import Weights
from lanewise.maps.goal import Goal
from lanewise.maps.roads import merging_road
from lanewise.scenarios.scenario import Drivers, Layout, Range, Scenario, Spacing, StartSpeed
from lanewise.world.vehicle import CAR

# Metres from the start of the road.
THROUGH_LENGTH, ENDING_LENGTH = 125.0, 74.0
GOAL = (ENDING_LENGTH + 20, ENDING_LENGTH + 35)
FIRST_AXLE = CAR.rear_overhang + 0.1
TRAFFIC_ENDS = {"through": 45.0, "ending": 25.0}


class Merging(Scenario):
    """The ego's lane ends. It has to be in the through lane 20 m further on."""

    name = "merging"
    time_limit: float = Field(20.0, gt=0, le=3600)
    speed_limit: Speed = 14.0
    spacing: Range[Spacing] = (7.0, 12.0)
    speed: Range[StartSpeed] = (9.0, 11.0)
    drivers: Drivers = Drivers(desired_speed=(9.0, 11.0), time_headway=(0.6, 1.5))

    def _reward_weights(self) -> Weights:
        # Waiting for ever costs as much as a crash, or a learner would settle for it.
        return Weights(
            goal=1,
            collision=2,
            offroad=2,
            speed=0.1,
            time=0.1,
            comfort=0.01,
            proximity=0.05,
            shaping=0.2,
            discount=0.99,
        )

    def _lay_out(self) -> Layout:
        road = merging_road(THROUGH_LENGTH, ENDING_LENGTH, self.speed_limit)
        platoons = [
            core.Platoon(
                road._index(lane),
                FIRST_AXLE,
                end,
                count=int((end - FIRST_AXLE) / self.spacing[0]) + 1,
                may_hold_ego=lane == "ending",
            )
            for lane, end in TRAFFIC_ENDS.items()
        ]
        return Layout(road, Goal(road, {"through": GOAL}), self._traffic(platoons))
