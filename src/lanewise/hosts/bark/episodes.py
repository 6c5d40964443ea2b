"""Runs in BARK's interpreter, and drives BARK-ML's episodes for the benchmark that started it.

It speaks the line protocol, and two requests more: `next` asks for an episode, and `look` shows a
moment at which the plug-in does not plan.
"""

# BARK-ML offers what is needed here only as private members.
# ruff: noqa: SLF001, RUF100

from __future__ import annotations

import contextlib
import io
import logging
import os
import sys
import types
import warnings
from typing import Any

import numpy as np

_OUTCOMES = {"collision": "collision", "drivable_area": "offroad", "goal_reached": "success"}


def make_environment(name: str) -> Any:
    os.environ["MPLBACKEND"] = "Agg"
    sys.modules.setdefault("tensorflow", types.ModuleType("tensorflow"))  # imported, but not used
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with contextlib.redirect_stderr(io.StringIO()):  # gym's notice that it is no longer maintained
        import bark_ml.environments.gym  # noqa: F401
        import gym

    gym.logger.set_level(gym.logger.ERROR)
    environment = gym.make(name).unwrapped
    environment._render = False
    return environment


def start(environment: Any, seed: int) -> int:
    """The ego's id. The environment itself would go round the same 25 scenarios."""
    np.random.seed(seed % 2**32)  # noqa: NPY002
    environment.reset(environment._scenario_generator.create_single_scenario())
    return environment._scenario._eval_agent_ids[0]


def main(name: str) -> None:
    requests = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    environment = make_environment(name)
    from bark.core.models.behavior import BehaviorMobilRuleBased
    from lanewise_bark import Connection, LanewiseBehavior

    connection, dt = Connection(sys.stdin.buffer, requests), environment._step_time
    params = environment._scenario_generator._params
    plug_in = LanewiseBehavior(params, connection)

    def look(outcome: str | None = None) -> None:
        [world] = environment._world.Observe([ego])
        connection.ask("look", outcome=outcome, **plug_in.describe(dt, world))

    ego = start(environment, 0)
    look()
    while True:
        order = connection.ask("next")
        ego = start(environment, order["seed"])
        driver = BehaviorMobilRuleBased(params) if order["own_driver"] else plug_in
        environment._world.agents[ego].behavior_model = driver
        is_over = False
        while not is_over:
            if order["own_driver"]:
                look()
            _, _, is_over, info = environment.step(np.zeros(2))
        look(next((_OUTCOMES[key] for key in _OUTCOMES if info[key]), "timeout"))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except (RuntimeError, BrokenPipeError) as error:
        if isinstance(error, RuntimeError) and "the server has ended" not in str(error):
            raise
