"""Who is on the road beside cars: lorries, buses, cyclists and people on foot."""

from typing import NamedTuple, Self

import numpy as np
import pydantic
from numpy.typing import ArrayLike

from lanewise.behaviors.rule_based import Share
from lanewise.common.config import Config
from lanewise.common.native import core
from lanewise.maps.map import Map
from lanewise.scenarios.options import Drivers
from lanewise.world.vehicle import CAR, Body

KMH = 1 / 3.6  # m/s
PEOPLE_PER_CROSSWALK, MOST_PEOPLE = 0.4, 100
_SHARE_ELSEWHERE = 0.2  # of people, who cross where there is no crosswalk


class VehicleClass(NamedTuple):
    kind: str
    body: Body
    acceleration: float  # m/s², the most that it can
    braking: float
    top_speed: tuple[float, float]  # m/s; each vehicle draws its own
    drivers: Drivers

    @property
    def native(self) -> core.VehicleClass:
        return core.VehicleClass(*self[:-1], self.drivers.native)


_PROFESSIONALS = Drivers(
    limit_share=(0.85, 1.0),
    time_headway=(1.5, 2.0),
    minimum_gap=(2.5, 3.0),
    max_acceleration=(0.8, 1.1),
    comfortable_braking=(1.3, 1.7),
    politeness=(0.3, 0.6),
    safe_braking=(1.5, 2.5),
    yielding_share=0.8,
)
_RIDERS = Drivers(
    limit_share=(1.0, 1.0),
    time_headway=(0.8, 1.2),
    minimum_gap=(1.2, 1.8),
    max_acceleration=(0.9, 1.3),
    comfortable_braking=(1.3, 1.8),
    safe_braking=(1.5, 2.5),
)
LORRY = VehicleClass(
    "lorry", Body(10.0, 2.5, 2.6, 5.8), 1.5, 6.0, (80 * KMH, 90 * KMH), _PROFESSIONALS
)
BUS = VehicleClass(
    "bus", Body(*core.LARGEST_VEHICLE), 1.5, 6.0, (90 * KMH, 100 * KMH), _PROFESSIONALS
)
BICYCLE = VehicleClass("bicycle", Body(1.8, 0.6, 0.35, 1.1), 1.5, 5.0, (4.0, 6.5), _RIDERS)
SMALL_CAR = VehicleClass("car", Body(4.0, 1.75, 0.7, 2.5), 3.0, 8.0, (42.0, 48.0), Drivers())
VAN = VehicleClass("car", Body(5.4, 2.0, 1.1, 3.1), 3.0, 7.0, (42.0, 48.0), Drivers())
CLASSES = (LORRY, BUS, BICYCLE, SMALL_CAR, VAN)  # in the order of the fields of `Mix`


def car_with(drivers: Drivers) -> VehicleClass:
    """The default car, with drivers of its own."""
    return VehicleClass("car", CAR, 4.0, 8.0, (50.0, 50.0), drivers)


class Mix(Config):
    """The shares of the generated vehicles that are not the default car."""

    lorries: Share = 0.0
    buses: Share = 0.0
    cyclists: Share = 0.0
    small_cars: Share = 0.0
    vans: Share = 0.0

    @property
    def shares(self) -> list[float]:
        """For each of `CLASSES`. It is empty if there are only default cars."""
        shares = [self.lorries, self.buses, self.cyclists, self.small_cars, self.vans]
        return shares if any(shares) else []

    @property
    def has_heavy_traffic(self) -> bool:
        return self.lorries + self.buses > 0

    @pydantic.model_validator(mode="after")
    def _check_sum(self) -> Self:
        if (total := round(sum(self.shares), 9)) > 1:
            raise ValueError(f"the shares add up to {total:g}, which is more than 1")
        return self


def usual_people(map: Map) -> int:
    """How many are on foot at any time, waiting or crossing."""
    return min(round(PEOPLE_PER_CROSSWALK * len(map.crosswalks) + 0.4), MOST_PEOPLE)


def people_on(map: Map, count: int, other_places: ArrayLike = ()) -> core.People:
    """`other_places` (n, 4) are lines from kerb to kerb where people cross without a crosswalk."""
    return core.People(map.native, count, np.reshape(other_places, (-1, 4)), _SHARE_ELSEWHERE)
