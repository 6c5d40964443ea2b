"""Gymnasium environments."""

import gymnasium

from lanewise.scenarios.builtin import SCENARIOS


def register_environments() -> None:
    for name in SCENARIOS:
        gymnasium.register(
            f"lanewise/{name.title()}-v0",
            entry_point="lanewise.envs.single:DrivingEnv",
            vector_entry_point="lanewise.envs.vector:DrivingVectorEnv",
            kwargs={"scenario": name},
        )
