"""Planners and metrics that workers import by name, most of them faulty."""

import ctypes
import os
import random
import re
import sys
import time
from pathlib import Path

import numpy as np

import lanewise as lw


class Cautious(lw.BehaviorModel):
    def __init__(self, braking=1.0):
        self.braking = braking

    def Plan(self, dt, world):
        return lw.single_track(world.ego_state, -self.braking, 0.0, dt)


class Erratic(lw.BehaviorModel):
    """Draws from the global generators, and is slow enough to be interrupted."""

    def __init__(self, pause=0.0):
        self.pause = pause

    def Plan(self, dt, world):
        time.sleep(self.pause)
        acceleration = random.uniform(-4, 2) + np.random.normal()  # noqa: NPY002
        return lw.single_track(world.ego_state, acceleration, 0.0, dt)


class Faulty(Cautious):
    """Fails at its third step in the episode of one seed."""

    def __init__(self, fault, seed=1):
        super().__init__()
        self.fault, self.seed = fault, seed

    def Plan(self, dt, world):
        if world.snapshot.seed == self.seed and world.time > 0.3:
            return getattr(self, self.fault)()
        if world.time == 0:
            print("planners may print")
        return super().Plan(dt, world)

    def raises(self):
        raise KeyError("=no way")

    def answers_nonsense(self):
        return [[0, 0, 0, 0, np.nan]] * 2

    def exits(self):
        sys.exit(4)

    def kills_its_process(self):
        os._exit(3)

    def crashes(self):
        ctypes.string_at(0)

    def hangs(self):
        re.fullmatch("(a*)*b", "a" * 100)  # without ever releasing the interpreter's lock

    def crashes_and_leaves_a_child(self):
        if os.fork() == 0:
            time.sleep(100)
        os._exit(3)


class Tiring(Cautious):
    """Keeps its state on itself."""

    def Plan(self, dt, world):
        self.braking += 0.1
        return super().Plan(dt, world)


TIRING = Tiring()


class Stuck(Cautious):
    def Plan(self, dt, world):
        time.sleep(100)


class Logged(Cautious):
    """Notes each episode in a file, and interrupts the run while another file exists."""

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder)

    def Plan(self, dt, world):
        if world.time == 0:
            with (self.folder / "log").open("a") as log:
                print(world.snapshot.seed, file=log)
            if world.snapshot.seed == 6 and (self.folder / "interrupt").exists():
                raise KeyboardInterrupt
        return super().Plan(dt, world)


def top_speed(views):
    """The ego's highest speed."""
    return max(view.ego_state[4] for view in views)


class Torchy(Cautious):
    """Brings torch in only as it is made, and draws from its generator."""

    def __init__(self):
        import torch

        super().__init__(torch.rand(()).item())
