"""A winding highway on which the ego has to overtake."""

import math
from typing import Self

import pydantic
from pydantic import Field

from lanewise.behaviors.rule_based import Speed
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.paths import LANE_WIDTH
from lanewise.maps.roads import winding_road
from lanewise.scenarios.builtin.generated import GeneratedScenario, Spacings
from lanewise.scenarios.options import Drivers, LaneWidth, Range, StartSpeed, TimeLimit
from lanewise.scenarios.scene import Layout

SHARE_BEHIND = 0.35  # of the traffic; the ego meets what is ahead
NARROWEST_WINDOW = (100.0, 150.0)  # m behind and ahead of the ego within which nobody appears
GOAL_LENGTH = 30.0  # m
LONGEST_ROAD = 50_000.0  # m


class Highway(GeneratedScenario):
    """The ego has to cover `distance` in time, faster than the traffic that stays around it."""

    name = "highway"
    spacings = Spacings(light=(60.0, 100.0), medium=(30.0, 60.0), dense=(20.0, 35.0))

    time_limit: TimeLimit = 40.0
    speed_limit: Speed = 33.0
    speed: Range[StartSpeed] = (18.0, 26.0)
    drivers: Drivers = Drivers(desired_speed=(18.0, 26.0))
    lanes: int = Field(4, ge=1, le=16)
    lane_width: LaneWidth = LANE_WIDTH
    vehicles: int = Field(40, ge=1, le=4096)  # the ego included
    distance: float = Field(1000.0, gt=0)  # m

    @property
    def _window(self) -> tuple[float, float]:
        """Metres behind and ahead of the ego that the traffic fills."""
        length = self.vehicles / self.lanes * sum(self._spacing) / 2
        behind, ahead = NARROWEST_WINDOW
        return max(SHARE_BEHIND * length, behind), max((1 - SHARE_BEHIND) * length, ahead)

    @property
    def _start(self) -> float:
        return self._window[0] + self._spacing[1] + 10

    @property
    def _road_length(self) -> float:
        longest_platoon = math.ceil(self.vehicles / self.lanes) * self._spacing[1]
        return self._start + self.distance + max(longest_platoon, self._window[1]) + 100

    def _reward_weights(self) -> dict[str, float]:
        # A crash also forfeits the rest of the way. Without proximity, agents overtake by a hair.
        crashes = {"collision": 1, "offroad": 1, "proximity": 0.8}
        return crashes | {"speed": 0.5, "time": 0, "discount": 0.98}

    def _lay_out(self) -> Layout:
        road = winding_road(self.lanes, self._road_length, self.speed_limit, self.lane_width)
        platoons = []
        for index, lane in enumerate(road.lanes[: self.vehicles]):
            count = len(range(index, self.vehicles, self.lanes))
            first = self._start - SHARE_BEHIND * count * sum(self._spacing) / 2
            platoons.append(core.Platoon(index, first, lane.length - 50, count, True, self._start))
        finish = self._start + self.distance
        goal = Goal(road, {lane.id: (finish, finish + GOAL_LENGTH) for lane in road.lanes})
        return self._layout_of(road, [goal], platoons=platoons, window=self._window)

    @pydantic.model_validator(mode="after")
    def _check_length(self) -> Self:
        if self._road_length > LONGEST_ROAD:
            raise ValueError(
                f"this distance and traffic need {self._road_length / 1000:.0f} km of road, "
                f"and {LONGEST_ROAD / 1000:g} km is the most"
            )
        return self
