"""Overtaking on a motorway with lorries, ramps and waves of congestion."""

from typing import Any

import numpy as np
from pydantic import Field

from lanewise.behaviors.rule_based import Share, Speed
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.motorway import Motorway as Road
from lanewise.maps.motorway import generate_motorway
from lanewise.scenarios.builtin.endless import EndlessScenario
from lanewise.scenarios.options import Drivers, TimeLimit
from lanewise.scenarios.road_users import BUS, KMH, LORRY, VehicleClass, car_with
from lanewise.scenarios.scene import Layout

EGO_START, FINISH, GOAL_LENGTH = 200.0, 2600.0, 30.0  # m along the road
FLOWS = {
    "light": 700.0,
    "medium": 1100.0,
    "dense": 1600.0,
}  # vehicles an hour, in each lane at the end
RAMP_FLOW = 0.25  # of a lane's
LEAVING = 5  # one in so many vehicles takes the next exit, if it is in the slow lane there
SLOW_SIDE_BIAS = 0.45  # m/s²
_START_SPEEDS = (22.5, 29.5, 32.0, 34.5)  # m/s, from the slow lane on
_END_MARGIN = 40.0  # m of each lane that are empty at the start, as they lead to other platoons
_BEFORE_DROP = 400.0  # m; the same for a lane that ends
# It is too slow to be followed in time, and never overtakes.
_EGO_LEADER = LORRY._replace(
    top_speed=(80 * KMH, 81 * KMH), drivers=LORRY.drivers.model_copy(update={"threshold": (8, 8)})
)
_HEAVY_CLASSES = (LORRY, BUS, _EGO_LEADER)
_EGO = {"may_hold_ego": True, "ego_s": EGO_START, "ego_leader": _HEAVY_CLASSES.index(_EGO_LEADER)}


class Motorway(EndlessScenario):
    """The ego starts behind a lorry, and is late at its goal, 2.4 km on, unless it overtakes."""

    name = "motorway"
    most_road_users = 400

    time_limit: TimeLimit = 101.0
    speed_limit: Speed = round(130 * KMH, 2)
    lanes: int | None = Field(None, ge=2, le=4)  # at the start; drawn by default
    flow: float | None = Field(None, ge=400, le=2400)  # in place of the density's
    lorries: Share = 0.35  # of the slow lane's vehicles
    waves: Share = 0.4  # of the networks, on which a wave of congestion lies ahead
    hard_braking: float = Field(1.5, ge=0, le=100)  # times an hour, for each driver
    inattention: float = Field(4.0, ge=0, le=100)  # the same
    drivers: Drivers = Drivers(
        desired_speed=(round(100 * KMH, 2), round(150 * KMH, 2)),
        time_headway=(0.9, 1.5),
        safe_braking=(2.0, 3.5),
        yielding_share=0.8,
    )

    def _most_seats(self) -> int:
        return self.most_road_users

    def _reward_weights(self) -> dict[str, float]:
        crashes = {"collision": 1, "offroad": 1, "proximity": 0.8}
        return crashes | {"speed": 0.5, "time": 0, "lane": 0.1, "discount": 0.98}

    def _lay_out_network(self, network: int) -> Layout:
        road = generate_motorway(network, self.lanes, self.speed_limit)
        random = np.random.default_rng([network, 2])
        goal = _draw_goal(road, random)
        ends = [lane.id for lane in road.sections[-1]]
        traffic = core.Traffic(
            [core.Trip(goal.native, self.time_limit)],
            spacing=(50, 50),  # each platoon has its own, and its own speeds
            speed=(0, 50),
            drivers=self.drivers.native,
            platoons=self._platoons(road),
            routes=[road.map.route_to(*ends), road.map.route_to(*(x.id for x in road.exits))],
            classes=[each.native for each in (*_HEAVY_CLASSES, *self._cars_by_lane(road))],
            incidents=core.Incidents(
                self.hard_braking,
                self.inattention,
                slowdowns=[_draw_wave(road, random)] * (random.random() < self.waves),
            ),
            slow_side_bias=SLOW_SIDE_BIAS,
        )
        return Layout(road.map, [goal], traffic)

    def _cars_by_lane(self, road: Road) -> list[VehicleClass]:
        """Those who start further left have a higher part of the range of speeds."""
        pace = "desired_speed" if self.drivers.desired_speed else "limit_share"
        low, high = getattr(self.drivers, pace)
        steps = np.linspace(low, high, len(road.sections[0]) + 2).tolist()
        parts = zip(steps, steps[2:], strict=False)
        return [car_with(self.drivers.model_copy(update={pace: part})) for part in parts]

    def _mix_in(self, lane: int) -> list[float]:
        """The share of each class: lorries, buses, the ego's leader, and each lane's cars."""
        heavy = self.lorries if lane == 0 else 0
        return [0.92 * heavy, 0.08 * heavy, 0, *[0] * lane, 1 - heavy]

    def _platoons(self, road: Road) -> list[core.Platoon]:
        flow = self.flow or FLOWS[self.density]
        total_flow = flow * len(road.sections[-1])
        platoons = []
        for number, section in enumerate(road.sections):
            for k, lane in enumerate(section):
                is_ending = not lane.successors and section is not road.sections[-1]
                margin = _BEFORE_DROP if is_ending else _END_MARGIN
                platoons.append(
                    _platoon(
                        road,
                        lane,
                        lane.length - margin,
                        speed=_START_SPEEDS[k],
                        flow=total_flow / len(section),
                        has_inflow=number == 0,
                        mix=self._mix_in(k),
                        **_EGO if number == k == 0 else {},
                    )
                )
        return platoons + [
            _platoon(road, lane, 200, 21, RAMP_FLOW * flow, has_inflow=True)
            for lane in road.entries
        ]


def _platoon(
    road: Road, lane: Lane, end: float, speed: float, flow: float, **options: Any
) -> core.Platoon:
    """Vehicles up to `end` at about `speed`, of which `flow` pass in an hour."""
    spacing = 3600 * speed / flow
    spread = min(0.4 * spacing, spacing - 1.5 * speed)
    # The ego's platoon shifts by up to half a spacing.
    start = 5 + (spacing + spread) / 2 * ("ego_s" in options)
    return core.Platoon(
        road.map.index_of(lane.id),
        start,
        end - start,
        count=int(lane.length / spacing) + 2,
        speed=(speed - 1, speed + 1),
        spacing=(spacing - spread, spacing + spread),
        routes=[0] * (LEAVING - 1) + [1],  # the ego's leader takes the first
        **options,
    )


def _draw_goal(road: Road, random: np.random.Generator) -> Goal:
    """Across the carriageway, or on the last exit."""
    lanes = road.exits[-1:] if random.random() < 0.3 else road.sections[-1]
    start = min(FINISH - road.starts[-1], lanes[0].length - 2 * GOAL_LENGTH)
    return Goal(road.map, {lane.id: (start, start + GOAL_LENGTH) for lane in lanes})


def _draw_wave(road: Road, random: np.random.Generator) -> core.Slowdown:
    """A stretch in which everyone crawls for a while. The jam then travels upstream by itself."""
    lane = road.sections[1][0]
    x, y, _ = road.map.native.pose(road.map.index_of(lane.id), random.uniform(50, 300))
    speed, until = random.uniform(3, 10), random.uniform(22, 32)
    return core.Slowdown(road.map.native, (x, y), 110, speed, until)
