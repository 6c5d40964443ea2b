"""Joining a motorway."""

from lanewise.behaviors.rule_based import Speed
from lanewise.maps.goal import Goal
from lanewise.maps.paths import LANE_WIDTH
from lanewise.maps.roads import onramp_road
from lanewise.scenarios.builtin.generated import GeneratedScenario, Spacings, lone_ego
from lanewise.scenarios.options import Drivers, LaneWidth, Range, StartSpeed, TimeLimit
from lanewise.scenarios.scene import Layout

# Metres along the motorway.
RAMP_JOINS, RAMP_ENDS, LENGTH = 250.0, 430.0, 600.0
GOAL = (RAMP_ENDS + 20, RAMP_ENDS + 50)


class Onramp(GeneratedScenario):
    """The ego comes up a ramp, slower than the traffic, and has to merge before its lane ends."""

    name = "onramp"
    spacings = Spacings(light=(60.0, 120.0), medium=(30.0, 60.0), dense=(20.0, 40.0))

    time_limit: TimeLimit = 18.0
    speed_limit: Speed = 30.0
    speed: Range[StartSpeed] = (20.0, 28.0)
    ego_speed: Range[StartSpeed] = (12.0, 16.0)
    drivers: Drivers = Drivers(desired_speed=(20.0, 28.0), time_headway=(0.6, 1.3))
    lane_width: LaneWidth = LANE_WIDTH

    def _lay_out(self) -> Layout:
        road = onramp_road(RAMP_JOINS, RAMP_ENDS, LENGTH, self.speed_limit, self.lane_width)
        main = ("right", "left")
        platoons = [self._stream(road, lane, LENGTH - 10) for lane in main]
        platoons.append(lone_ego(road, "ramp", 5, self.ego_speed))
        return self._layout_of(road, [Goal(road, dict.fromkeys(main, GOAL))], platoons=platoons)
