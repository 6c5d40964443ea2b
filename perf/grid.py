"""The observer `grid`, beside the same picture drawn by an observer in Python.

python perf/grid.py
"""

import statistics
import time

import gymnasium as gym
import numpy as np
import shapely

import lanewise as lw

NATIVE = lw.make_observer("grid")
ROWS, COLUMNS = NATIVE.rows, NATIVE.columns
CELL = np.array([(NATIVE.ahead + NATIVE.behind) / ROWS, 2 * NATIVE.aside / COLUMNS])
# Each cell's centre as a complex number: metres ahead, and to the left.
CENTERS = np.add.outer(
    NATIVE.ahead - (np.arange(ROWS) + 0.5) * CELL[0],
    1j * (NATIVE.aside - (np.arange(COLUMNS) + 0.5) * CELL[1]),
)


class PythonGrid(lw.Observer):
    """In NumPy and shapely, without a loop over cells or cars. It knows only merging's road."""

    space = NATIVE.space

    def __init__(self, scenario: lw.Scenario) -> None:
        [lane] = (each for each in scenario.map.lanes if each.id == "through")
        route = shapely.LineString(lane.center).buffer(lane.width.max() / 2, cap_style="flat")
        self._areas = scenario.map.drivable_area, route
        shapely.prepare(self._areas)

    def observe(self, world: lw.ObservedWorld) -> np.ndarray:
        states = np.vstack([world.ego_state, world.other_states])
        lengths, widths, overhangs, _ = np.vstack([world.ego_body, world.other_bodies]).T
        directions = np.exp(1j * states[:, 3])
        centers = states[:, 1] + 1j * states[:, 2] + (lengths / 2 - overhangs) * directions
        points = centers[0] + CENTERS * directions[0]
        picture = np.zeros(self.space.shape, np.float32)
        picture[:2] = [shapely.contains_xy(each, points.real, points.imag) for each in self._areas]

        local, turns = (points[..., None] - centers) / directions, directions / directions[0]
        shares = 1.0
        for offsets, size, axis in ((local.real, lengths, turns), (local.imag, widths, 1j * turns)):
            cell = np.abs(axis.real) * CELL[0] + np.abs(axis.imag) * CELL[1]
            depths = (size + cell) / 2 - np.abs(offsets)
            shares = shares * np.clip(depths, 0, np.minimum(cell, size)) / cell
        velocities = states[:, 4] * turns
        velocities[1:] -= velocities[0]
        picture[3], drawn = np.max(shares, -1), velocities[np.argmax(shares, -1)]
        picture[4:] = [picture[3] * each / (np.abs(each) + 8) for each in (drawn.real, drawn.imag)]
        return picture


def steps_per_second(observer: lw.Observer, steps: int) -> float:
    envs = gym.make_vec("lanewise/Merging-v0", 64, observer=observer)
    envs.reset(seed=0)
    started = time.perf_counter()
    for _ in range(steps):
        envs.step(np.zeros(64, int))
    return 64 * steps / (time.perf_counter() - started)


def main() -> None:
    scenario = lw.make_scenario("merging")
    python, view = PythonGrid(scenario), scenario.world().observe(0)
    alike = np.isclose(python.observe(view), NATIVE.observe(view), atol=1e-3).mean()
    rounds = [(steps_per_second(NATIVE, 300), steps_per_second(python, 30)) for _ in range(5)]
    ratios = [ours / theirs for ours, theirs in rounds]
    print(f"{alike:.1%} of the cells are alike.")
    print(f"{statistics.median(each for each, _ in rounds):,.0f} steps/s, which is", end=" ")
    print(
        f"{statistics.median(ratios):.0f} ({min(ratios):.0f} to {max(ratios):.0f}) times as many."
    )


if __name__ == "__main__":
    main()
