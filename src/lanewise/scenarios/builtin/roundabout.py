"""Through a roundabout."""

from typing import Literal

from lanewise.behaviors.rule_based import Speed
from lanewise.maps.goal import Goal
from lanewise.maps.junctions import ARMS, roundabout
from lanewise.scenarios.builtin.generated import GeneratedScenario, Spacings, lone_ego
from lanewise.scenarios.options import Drivers, Range, StartSpeed, TimeLimit
from lanewise.scenarios.scene import Layout

ARM = 80.0  # m
EGO_START = ARM - 45
GOAL = (10.0, 30.0)  # m along the exit lane


class Roundabout(GeneratedScenario):
    """The ego comes from the south, gives way to the ring, and leaves by the named `exit`."""

    name = "roundabout"
    spacings = Spacings(light=(40.0, 90.0), medium=(20.0, 50.0), dense=(12.0, 30.0))

    time_limit: TimeLimit = 40.0
    speed_limit: Speed = 14.0
    speed: Range[StartSpeed] = (8.0, 11.0)
    ego_speed: Range[StartSpeed] = (8.0, 12.0)
    drivers: Drivers = Drivers(desired_speed=(8.0, 11.0), time_headway=(0.6, 1.5))
    exit: Literal["east", "north", "west", "south"] = "west"

    def _lay_out(self) -> Layout:
        road = roundabout(ARM, self.speed_limit)
        routes = [road.route_to(f"{arm}/out") for arm in ARMS]
        platoons = [
            self._stream(
                road, f"{arm}/in", ARM - 1, reach=ARM, routes=[k for k in range(4) if k != own]
            )
            for own, arm in enumerate(ARMS)
            if arm != "south"
        ]
        platoons.append(lone_ego(road, "south/in", EGO_START, self.ego_speed))
        goal = Goal(road, {f"{self.exit}/out": GOAL})
        return self._layout_of(road, [goal], platoons=platoons, routes=routes)
