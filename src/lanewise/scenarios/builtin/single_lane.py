"""A narrow street, and a place to stop at."""

import numpy as np

from lanewise.behaviors.rule_based import Speed
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.roads import street
from lanewise.scenarios.builtin.generated import FIRST_AXLE, GeneratedScenario, Spacings, lone_ego
from lanewise.scenarios.options import Drivers, Range, StartSpeed, TimeLimit
from lanewise.scenarios.scene import Layout

LENGTH, WIDTH = 150.0, 7.0  # m
PARKED_OFFSET = (2.2, 2.45)  # m from the middle; a car there passes with 0.2 to 0.45 m to spare
GOAL_STARTS = np.linspace(0.5, 0.85, 15) * LENGTH
GOAL_LENGTH = 8.0  # m
STOPPED = (0.0, 0.3)  # m/s


class SingleLane(GeneratedScenario):
    """The ego sets off between parked cars, and has to come to rest in a goal that the seed places.

    The spacing is that of the parked cars.
    """

    name = "single_lane"
    spacings = Spacings(light=(20.0, 40.0), medium=(10.0, 20.0), dense=(6.0, 10.0))

    time_limit: TimeLimit = 25.0
    speed_limit: Speed = 8.5
    speed: Range[StartSpeed] = (0.0, 0.0)
    drivers: Drivers = Drivers()

    def _lay_out(self) -> Layout:
        road = street(LENGTH, WIDTH, self.speed_limit)
        goals = [
            Goal(road, {"street": (s, s + GOAL_LENGTH)}, speed=STOPPED)
            for s in GOAL_STARTS.tolist()
        ]
        return self._layout_of(
            road,
            goals,
            platoons=[lone_ego(road, "street", FIRST_AXLE + 1, self.speed)],
            parking=[core.Parking(0, 10, LENGTH - 6, self._spacing, PARKED_OFFSET)],
        )
