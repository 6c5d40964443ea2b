"""A dense merge, with the dimensions of BARK-ML's."""

from typing import Annotated

from pydantic import Field

from lanewise.behaviors.rule_based import Speed
from lanewise.common.config import LATER
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.paths import LANE_WIDTH
from lanewise.maps.roads import merging_road
from lanewise.scenarios.builtin.generated import FIRST_AXLE, GeneratedScenario, Spacings
from lanewise.scenarios.options import Density, Drivers, LaneWidth, Range, StartSpeed, TimeLimit
from lanewise.scenarios.scene import Layout
from lanewise.world.vehicle import CAR

# Metres from the start of the road.
THROUGH_LENGTH, ENDING_LENGTH = 125.0, 74.0
GOAL = (ENDING_LENGTH + 20, ENDING_LENGTH + 35)
TRAFFIC_ENDS = {"through": 45.0, "ending": 25.0}


class Merging(GeneratedScenario):
    """The ego's lane ends. It has to be in the through lane 20 m further on."""

    name = "merging"
    spacings = Spacings(light=(17.0, 30.0), medium=(12.0, 17.0), dense=(7.0, 12.0))

    time_limit: TimeLimit = 20.0
    speed_limit: Speed = 14.0
    density: Density = "dense"
    speed: Range[StartSpeed] = (9.0, 11.0)
    drivers: Drivers = Drivers(desired_speed=(9.0, 11.0), time_headway=(0.6, 1.5))
    lane_width: LaneWidth = LANE_WIDTH
    taper: float = Field(10.0, ge=2, le=40)  # m over which the ending lane narrows away
    # As in BARK-ML, the goal is then to be anywhere in the through lane at such a speed,
    goal_speed: Annotated[Range[StartSpeed] | None, LATER] = None
    dead_end: Annotated[bool, LATER] = False  # and the traffic queues up at the end of the road

    def _reward_weights(self) -> dict[str, float]:
        # A large prize, discounted, makes taking a gap worth more than waiting for the last car.
        return {"goal": 3}

    def _lay_out(self) -> Layout:
        road = merging_road(
            THROUGH_LENGTH, ENDING_LENGTH, self.taper, self.speed_limit, self.lane_width
        )
        platoons = [
            core.Platoon(
                road.index_of(lane),
                FIRST_AXLE,
                end,
                count=int((end - FIRST_AXLE) / self._spacing[0]) + 1,
                may_hold_ego=lane == "ending",
            )
            for lane, end in TRAFFIC_ENDS.items()
        ]
        stretch = (0, THROUGH_LENGTH) if self.goal_speed else GOAL
        goal = Goal(road, {"through": stretch}, speed=self.goal_speed)
        last = [0, THROUGH_LENGTH - 15, 0, 0, 0]
        stopped = core.Placed(road.native, 1, CAR, last, core.Command(-1))
        return self._layout_of(road, [goal], platoons=platoons, placed=[stopped] * self.dead_end)
