"""Leaving a motorway."""

from lanewise.behaviors.rule_based import Speed
from lanewise.maps.goal import Goal
from lanewise.maps.roads import exit_road
from lanewise.scenarios.builtin.generated import FIRST_AXLE, GeneratedScenario, Spacings
from lanewise.scenarios.options import Drivers, Range, StartSpeed, TimeLimit
from lanewise.scenarios.scene import Layout

LANES = 3
# Metres along the motorway.
EGO_START, EXIT_OPENS, EXIT_LEAVES, LENGTH = 150.0, 380.0, 500.0, 1100.0
GOAL = (60.0, 85.0)  # m along the ramp


class Exit(GeneratedScenario):
    """The ego starts in the fast lane, and has to cross the traffic to a sharply bent exit."""

    name = "exit"
    spacings = Spacings(light=(60.0, 100.0), medium=(30.0, 60.0), dense=(20.0, 35.0))

    time_limit: TimeLimit = 28.0
    speed_limit: Speed = 30.0
    speed: Range[StartSpeed] = (20.0, 26.0)
    drivers: Drivers = Drivers(desired_speed=(20.0, 26.0), time_headway=(0.8, 1.5))

    def _reward_weights(self) -> dict[str, float]:
        # Without `lane`, a learner stays where it is safe and never finds the exit.
        return {"goal": 2, "collision": 3, "offroad": 3, "proximity": 0.4, "lane": 0.3}

    def _lay_out(self) -> Layout:
        road = exit_road(LANES, EXIT_OPENS, EXIT_LEAVES, LENGTH, self.speed_limit)
        # The ego's platoon shifts by up to half a spacing, to put a car at its start.
        margin = min(self._spacing[1] / 2, EGO_START - 2 * FIRST_AXLE) + FIRST_AXLE
        platoons = [
            self._stream(
                road,
                f"before/{k}",
                EXIT_LEAVES - margin,
                margin,
                reach=EXIT_LEAVES / 2,
                may_hold_ego=k == LANES - 1,
                ego_s=EGO_START,
            )
            for k in range(LANES)
        ]
        return self._layout_of(road, [Goal(road, {"ramp": GOAL})], platoons=platoons)
