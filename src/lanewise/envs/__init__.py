"""Gymnasium environments."""

import gymnasium

from lanewise.scenarios.builtin.names import SCENARIOS


def register_environments() -> None:
    presets = {name.title().replace("_", ""): {"scenario": name} for name in SCENARIOS}
    presets["Driving"] = {}
    for title, preset in presets.items():
        gymnasium.register(
            f"lanewise/{title}-v0",
            entry_point="lanewise.envs.single:DrivingEnv",
            vector_entry_point="lanewise.envs.vector:DrivingVectorEnv",
            kwargs=preset,
        )
