"""The settings of PPO whose defaults depend on what it trains on."""

from collections.abc import Set
from typing import Any

# One thread steps a whole world, and in self-play the worlds differ much in their work.
SELF_PLAY_WORLDS = 32
FEWEST_SEATS, MOST_SEATS = 512, 8192

# The reward that follows the score has rare, large penalties, and pays late for what is right.
_CLEAN = {
    "num_envs": 256,
    "learning_rate": 2e-3,
    "gae_lambda": 0.98,
    "value_weight": 0.5,
    "entropy_weight": 0.005,
    "revival_weight": 0.003,
}
_CLEAN_WITH_SEVERAL_PLAYERS = {
    "hidden_sizes": (128, 128),
    "learning_rate": 1e-3,
    "gae_lambda": 0.95,
    "entropy_weight": 0.002,
    "revival_weight": 0.001,
}
_FOR_BEGINNER = {"lenient_until": 0.5}
# At a beginner's rate, an agent that already drives well unlearns it within a million steps.
_FOR_TRAINED_AGENT = {"learning_rate": 2e-4}


def settings_for_clean(seats: int, is_beginner: bool) -> dict[str, Any]:
    """Those of the preset `clean`, for any network, in worlds of `seats`."""
    usual: dict[str, Any] = _CLEAN | _CLEAN_WITH_SEVERAL_PLAYERS if seats > 1 else _CLEAN
    return usual | (_FOR_BEGINNER if is_beginner else _FOR_TRAINED_AGENT)


def settings_for_plain_network(
    given: Set[str], observer: str | None, seats: int, is_self_play: bool, is_native: bool
) -> dict[str, Any]:
    """For worlds of `seats`, beside the `given` settings. `is_native` means without Python code."""
    usual: dict[str, Any] = {}
    # Where steps are cheap, it pays to learn from fewer of them.
    updates: dict[str, Any] = {"sample_share": 0.25}
    if observer == "scene":
        usual["shared_trunk"] = True
    if observer == "scene" and seats > 1:
        usual["num_envs"] = min(max(SELF_PLAY_WORLDS * seats, FEWEST_SEATS), MOST_SEATS)
        updates = {"sample_share": 0.125 if is_self_play else 0.25, "minibatch_size": 2048}
    # Whoever has tuned the updates gets them as they were meant.
    is_tuned = bool({"epochs", "minibatch_size"} & given)
    return usual | updates if is_native and not is_tuned else usual
