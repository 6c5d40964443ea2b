"""A user's own simulator, written against the public interface alone."""

import os
from pathlib import Path

import numpy as np

import lanewise as lw

CAR = (5, 2, 1, 2.7)


class Road(lw.Host):
    """One lane at `y`. Vehicles keep their speed unless they are driven."""

    def __init__(self, y, **vehicles):
        super().__init__(
            lw.Map([lw.Lane.from_center("only", [(0, y), (500, y)], 3.5, speed_limit=20)])
        )
        self.states = {
            name: np.array([0.0, x, y, 0, speed]) for name, (x, speed) in vehicles.items()
        }
        self.planned, self.senses = {}, 0

    def sense(self):
        self.senses += 1
        return {name: (state, CAR) for name, state in self.states.items()}

    def follow(self, vehicle, trajectory, dt):
        time = trajectory[0, 0] + dt
        self.planned[vehicle] = np.array(
            [np.interp(time, trajectory[:, 0], c) for c in trajectory.T]
        )

    def advance(self, dt):
        for name, state in self.states.items():
            self.states[name] = self.planned.pop(
                name, state + np.array([dt, state[4] * dt, 0, 0, 0])
            )


class Approach(lw.HostScenario):
    """The ego starts at x = 10 m and 10 m/s. With an odd seed, a car stands at x = 42 m.

    Success is to pass x = 59 m within 8 s. Even and odd seeds have different maps.
    """

    dt = 0.5

    def reset(self, seed, own_driver):
        self.seed, others = seed, {"parked": (42, 0)} if seed % 2 else {}
        self.road = Road(100 * (seed % 2), ego=(10, 10), **others)
        self.goal = lw.Goal(self.road.map, {"only": (59, 90)})
        return self.road, "ego"

    def step(self):
        self.road.advance(self.dt)
        time, x, *_ = self.road.states["ego"]
        if "parked" in self.road.states and x > 37:
            return lw.Outcome.COLLISION
        if x > 59:
            return lw.Outcome.SUCCESS
        return lw.Outcome.TIMEOUT if time >= 8 else None


class Faulty(Approach):
    """With seed 1, it has the fault that its scenario's name says."""

    def step(self):
        if self.seed == 1 and self.name == "raises":
            raise KeyError("no way")
        if self.seed == 1 and self.name == "dies":
            os._exit(3)
        return super().step()


class Logged(Approach):
    """Its scenario is a file. It notes seeds beside that, and presses Ctrl-C at seed 2."""

    def __init__(self, name):
        super().__init__(name)
        self.files = [Path(name).with_name("more.txt")]

    def reset(self, seed, own_driver):
        with Path(self.name).with_name("log").open("a") as log:
            print(seed, file=log)
        if seed == 2:
            raise KeyboardInterrupt
        return super().reset(seed, own_driver)
