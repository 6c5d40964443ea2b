"""The settings of PPO with a plain network whose defaults depend on what it trains on."""

from collections.abc import Set
from typing import Any

from lanewise.envs.presets import Preset

# One thread steps a whole world, and in self-play the worlds differ much in their work.
SELF_PLAY_WORLDS = 32
FEWEST_SEATS, MOST_SEATS = 512, 8192


def usual_ppo_settings(
    given: Set[str], preset: Preset, observer: str | None, seats: int, is_native: bool
) -> dict[str, Any]:
    """For worlds of `seats`, beside the `given` settings. `is_native` means without Python code."""
    usual: dict[str, Any] = {}
    # Where steps are cheap, it pays to learn from fewer of them.
    updates: dict[str, Any] = {"sample_share": 0.25}
    if observer == "scene":
        usual["shared_trunk"] = True
    if observer == "scene" and seats > 1:
        usual["num_envs"] = min(max(SELF_PLAY_WORLDS * seats, FEWEST_SEATS), MOST_SEATS)
        updates = {"sample_share": 0.125, "minibatch_size": 2048}
    # Whoever has tuned the updates gets them as they were meant.
    is_tuned = bool({"epochs", "minibatch_size"} & given)
    return usual | updates if is_native and not is_tuned else usual
