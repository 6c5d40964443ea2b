"""An unprotected left turn."""

from lanewise.behaviors.rule_based import Speed
from lanewise.maps.goal import Goal
from lanewise.maps.junctions import crossroads
from lanewise.scenarios.builtin.generated import GeneratedScenario, Spacings, lone_ego
from lanewise.scenarios.options import Drivers, Range, StartSpeed, TimeLimit
from lanewise.scenarios.scene import Layout

ARM = 120.0  # m
EGO_START = ARM - 30
GOAL = (15.0, 35.0)  # m along the exit lane
STRAIGHT_ON = 9  # cars for each that turns right


class Intersection(GeneratedScenario):
    """The ego comes from a side road, and turns left across one stream and into another."""

    name = "intersection"
    spacings = Spacings(light=(30.0, 90.0), medium=(15.0, 50.0), dense=(13.0, 35.0))

    time_limit: TimeLimit = 30.0
    speed_limit: Speed = 14.0
    speed: Range[StartSpeed] = (10.0, 12.0)
    ego_speed: Range[StartSpeed] = (9.0, 12.0)
    drivers: Drivers = Drivers(desired_speed=(10.0, 12.0), time_headway=(0.6, 1.5))

    def _lay_out(self) -> Layout:
        road = crossroads(ARM, self.speed_limit)
        routes = [road.route_to(f"{arm}/out") for arm in ("east", "south", "west", "north")]
        platoons = [
            self._stream(
                road, lane, ARM - 15, reach=ARM, routes=[ahead] * STRAIGHT_ON + [ahead + 1]
            )
            for lane, ahead in (("west/in", 0), ("east/in", 2))
        ]
        platoons.append(lone_ego(road, "south/in", EGO_START, self.ego_speed))
        goal = Goal(road, {"west/out": GOAL})
        return self._layout_of(road, [goal], platoons=platoons, routes=routes)
