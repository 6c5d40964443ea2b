"""Watching a world's traffic from outside, for collisions, red lights and gridlock."""

import itertools
from typing import NamedTuple

import numpy as np
from networks import LONGEST_WAIT

import lanewise as lw

_STEP = 0.5  # s


class Faults(NamedTuple):
    collisions: list  # of two ids
    red_lights: list  # of a time, an id and a stop line
    standing: list  # of the ids that stood for LONGEST_WAIT
    crossings: int  # of lights' stop lines, in any colour

    @property
    def found(self):
        return bool(self.collisions or self.red_lights or self.standing)


def state_of(light, time):
    """By its cycle, without asking the world."""
    ends = list(itertools.accumulate(seconds for _, seconds in light.cycle))
    return light.cycle[np.searchsorted(ends, (time - light.offset) % ends[-1], "right")][0]


class _Lines:
    """Finds the vehicles whose fronts cross the stop line of a red light."""

    def __init__(self, road):
        self.lines = [line for line in road.stop_lines if line.kind == "light"]
        self.lights = {light.id: light for light in road.lights}
        self.points = np.array([complex(*line.point) for line in self.lines])
        headings = [road.native.pose(road.index_of(line.lane), line.s)[2] for line in self.lines]
        self.turns = np.exp(-1j * np.array(headings))
        self.fronts, self.suspects, self.run, self.crossings = {}, [], [], 0

    def look(self, world, ids, fronts):
        before = np.array(
            [self.fronts.get(id, front) for id, front in zip(ids, fronts, strict=True)]
        )
        self.fronts = dict(zip(ids, fronts, strict=True))
        old, new = ((each[:, None] - self.points) * self.turns for each in (before, fronts))
        for row, k in np.argwhere((old.real < 0) & (new.real >= 0) & (abs(new.imag) < 2.5)):
            self.crossings += 1
            time = world.time - _STEP * new[row, k].real / (new - old)[row, k].real
            if state_of(self.lights[self.lines[k].light], time) == "red":
                self.suspects.append((time, ids[row], self.lines[k]))
        # A line counts only for those who then drive on its lane, or take its turn.
        self.suspects = [each for each in self.suspects if world.time - each[0] < 10]
        for each in self.suspects:
            _, id, line = each
            if id in self.fronts and each not in self.run:
                onward = (line.lane, *world.map.lane(line.lane).successors)
                if world.observe(id).lane().id in ([line.toward] if line.toward else onward):
                    self.run.append(each)


def watch(world, seconds=600):
    """Run a world whose ego is `careful`."""
    world.set_behavior(world.ego_id, lw.load_behavior("careful"))
    lines, stops, moved, standing = _Lines(world.map), {}, set(), set()
    while world.time < seconds:
        world.step(_STEP)
        view = world.observe(world.ego_id)
        is_vehicle = np.array(view.other_kinds) != "pedestrian"
        ids = view.other_ids[is_vehicle].tolist()
        _, x, y, heading, speed = view.other_states[is_vehicle].T
        length, _, overhang, _ = view.other_bodies[is_vehicle].T
        lines.look(world, ids, x + 1j * y + (length - overhang) * np.exp(1j * heading))
        if world.time % 2 < _STEP / 2:
            moved.update(itertools.compress(ids, speed > 0))  # parked cars never do
            for id, place in zip(ids, (x + 1j * y).tolist(), strict=True):
                if abs(place - stops.get(id, (np.inf,))[0]) > 1:
                    stops[id] = place, world.time
                if id in moved and world.time - stops[id][1] >= LONGEST_WAIT:
                    standing.add(id)
    return Faults(world.collisions, lines.run, sorted(standing), lines.crossings)
