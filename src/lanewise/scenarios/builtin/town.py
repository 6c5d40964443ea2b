"""A trip through a generated town."""

from typing import Literal

import numpy as np
from pydantic import Field

from lanewise.common.checks import Floats
from lanewise.common.native import core
from lanewise.maps.town.caching import cached_town
from lanewise.maps.town.generator import Town as Streets
from lanewise.maps.town.generator import generate_town
from lanewise.scenarios.builtin.endless import EndlessScenario
from lanewise.scenarios.options import Drivers, TimeLimit
from lanewise.scenarios.placing import Start
from lanewise.scenarios.road_users import CLASSES, Mix, people_on, usual_people
from lanewise.scenarios.scenario import FIRST_TRAINING_SEED
from lanewise.scenarios.scene import Layout, PlayerGoals
from lanewise.scenarios.trips import entries_of, routes_out_of, trips_between
from lanewise.world.vehicle import CAR

TRIP_LENGTHS = (300.0, 800.0)  # m
METRES_PER_VEHICLE = {"light": 160.0, "medium": 90.0, "dense": 55.0}  # of lane outside junctions
MOST_VEHICLES, MOST_PARKED, MOST_PEOPLE = 127, 32, 32
PARKING_SPACING = (6.0, 8.0)  # m, axle to axle
_CLEAR_OF_PARKING = (30.0, 12.0)  # m before and after parked cars in which nobody starts or ends


class Town(EndlessScenario):
    """The ego has a route of 300 to 800 m, past lights, signs, people, cyclists and lorries."""

    name = "town"
    most_road_users = 1 + MOST_VEHICLES + MOST_PARKED + MOST_PEOPLE

    substeps: int = Field(2, ge=1, le=100)  # which is enough at the speeds of a town
    time_limit: TimeLimit = 300.0
    side: Literal["right", "left"] | None = None  # of the road, for traffic; drawn by default
    cramped: bool = False  # short streets and tight junctions, few of whose turns fit a lorry
    mix: Mix = Mix(lorries=0.05, buses=0.03, cyclists=0.07)
    people: int | None = Field(None, ge=0, le=MOST_PEOPLE)  # by its crosswalks by default
    hard_braking: float = Field(0.0, ge=0, le=100)  # times an hour, for each driver
    inattention: float = Field(0.0, ge=0, le=100)  # the same
    hesitation: float = Field(0.0, ge=0, le=100)  # the same
    drivers: Drivers = Drivers()

    def _most_seats(self) -> int:
        return 1 + MOST_VEHICLES

    def _player_goals(self) -> PlayerGoals:
        # Short trips teach the most, but a learner also has to know a goal that is far off.
        shortest, longest = TRIP_LENGTHS
        return PlayerGoals(distance=shortest if (self.network or 0) % 3 else longest)

    def _lay_out_network(self, network: int) -> Layout:
        # Every run trains on the same networks, while other seeds would only fill the cache.
        make_town = cached_town if network >= FIRST_TRAINING_SEED else generate_town
        streets = make_town(network, side=self.side, cramped=self.cramped)
        map, random = streets.map, np.random.default_rng([network, 2])
        places = _clear_of_parking(streets, map.native.free_places())
        trips = trips_between(map, places, *TRIP_LENGTHS, random)
        vehicles = min(round(len(places) / METRES_PER_VEHICLE[self.density]), MOST_VEHICLES)
        people = min(usual_people(map) + 1, MOST_PEOPLE) if self.people is None else self.people
        has_crossings = len(map.crosswalks) + len(streets.crossing_places) > 0
        traffic = core.Traffic(
            [
                core.Trip(goal.native, self.time_limit, None, starts[:, :2])
                for goal, starts in trips
            ],
            spacing=(2 * CAR.length, 2 * CAR.length),
            speed=(0, 50),
            drivers=self.drivers.native,
            scatter=core.Scatter(
                map.native, vehicles, places[:, :2], entries_of(map, places)[:, :2], self.mix.shares
            ),
            placed=_parked_cars(streets, random)[:MOST_PARKED],
            routes=routes_out_of(map),
            classes=[each.native for each in CLASSES],
            people=people_on(map, people * has_crossings, streets.crossing_places),
            incidents=core.Incidents(self.hard_braking, self.inattention, self.hesitation),
        )
        return Layout(map, [trip.goal for trip in trips], traffic)


def _clear_of_parking(streets: Streets, places: Floats) -> Floats:
    before, after = _CLEAR_OF_PARKING
    for lane, start, end, _ in streets.parking:
        is_on_lane = places[:, 0] == streets.map.index_of(lane)
        places = places[
            ~(is_on_lane & (places[:, 1] > start - before) & (places[:, 1] < end + after))
        ]
    return places


def _parked_cars(streets: Streets, random: np.random.Generator) -> list[core.Placed]:
    cars: list[core.Placed] = []
    for lane, start, end, offset in streets.parking:
        s = start + CAR.rear_overhang
        while s + CAR.length - CAR.rear_overhang <= end:
            state = Start(lane=lane, s=s, offset=offset).state_on(streets.map).tolist()
            id = len(cars) + 1
            cars.append(core.Placed(streets.map.native, id, CAR, state, core.Command.parked()))
            s += random.uniform(*PARKING_SPACING)
    return cars
