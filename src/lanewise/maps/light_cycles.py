"""What follows from the timings that a file gives its lights."""

import collections
import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping

import numpy as np
import shapely

from lanewise.common.checks import Floats
from lanewise.maps.junction_paths import area_along, direction_at, paths_from
from lanewise.maps.lane import Lane
from lanewise.maps.signals import LightState, Phase, Signals, TrafficLight

_MOST_REPEATS = 16  # of one cycle until it is in step with another again
_ROUNDING = 1e-6  # s
_SAME_WAY = math.cos(math.radians(35))


def joined(phases: Iterable[Phase]) -> list[Phase]:
    """The same states, without phases that take no time or repeat the one before."""
    lasting = (each for each in phases if each[1] > _ROUNDING)
    groups = itertools.groupby(lasting, key=lambda each: each[0])
    return [(state, math.fsum(seconds for _, seconds in group)) for state, group in groups]


def states_at(light: TrafficLight, times: Floats) -> list[LightState]:
    ends = np.cumsum([seconds for _, seconds in light.cycle])
    phases = np.searchsorted(ends[:-1], (times - light.offset) % ends[-1], "right")
    return [light.cycle[index][0] for index in phases]


def with_fallback(light: TrafficLight, fallback: TrafficLight) -> TrafficLight:
    """A light that shows the state of another while it is off itself, as an extra arrow does."""
    if not fallback.cycle or all(state != "off" for state, _ in light.cycle):
        return light
    if (times := _changes(light, fallback)) is None:
        return fallback
    states = zip(_states(light, times), _states(fallback, times), np.diff(times), strict=True)
    cycle = joined((other if own == "off" else own, seconds) for own, other, seconds in states)
    return TrafficLight(f"{light.id}+{fallback.id}", cycle)


def with_yielding(signals: Signals, lanes: Mapping[str, Lane]) -> Signals:
    """For files that know only one green: it is "green-yield" if crossing traffic may share it."""
    lights = {light.id: light for light in signals.lights if light.cycle}
    lines = [line for line in signals.stop_lines if line.light in lights]
    if not lines:
        return signals
    areas = [area_along(paths) for paths in paths_from(lines, signals.stop_lines, lanes)]
    directions = [direction_at(line, lanes) for line in lines]
    rivals = collections.defaultdict(set)
    for a, b in shapely.STRtree(areas).query(areas, "intersects").T.tolist():
        if (directions[a] / directions[b]).real < _SAME_WAY:
            rivals[str(lines[a].light)].add(str(lines[b].light))

    def yielding(light: TrafficLight) -> TrafficLight:
        if not any(_share_green(light, lights[id]) for id in rivals[light.id]):
            return light
        cycle: list[Phase] = [
            ("green-yield" if state == "green" else state, seconds)
            for state, seconds in light.cycle
        ]
        return dataclasses.replace(light, cycle=cycle)

    return signals._replace(lights=[yielding(light) for light in signals.lights])


def _share_green(one: TrafficLight, other: TrafficLight) -> bool:
    if (times := _changes(one, other)) is None:
        return True
    return ("green", "green") in zip(_states(one, times), _states(other, times), strict=True)


def _changes(*lights: TrafficLight) -> Floats | None:
    """From 0 until all are in step again, the times at which any changes. None if that is long."""
    ends = [np.cumsum([seconds for _, seconds in light.cycle]) for light in lights]
    periods = np.array([each[-1] for each in ends])
    for repeats in range(1, _MOST_REPEATS + 1):
        counts = repeats * periods.max() / periods
        if np.allclose(counts, counts.round(), rtol=0) and counts.max() <= _MOST_REPEATS**2:
            break
    else:
        return None
    changes = [
        ((own + light.offset) % own[-1] + own[-1] * np.arange(round(count))[:, None]).ravel()
        for light, own, count in zip(lights, ends, counts, strict=True)
    ]
    return np.unique(np.concatenate([[0, repeats * periods.max()], *changes]).round(6))


def _states(light: TrafficLight, times: Floats) -> list[LightState]:
    """What it shows between each two of these times."""
    return states_at(light, (times[1:] + times[:-1]) / 2)
