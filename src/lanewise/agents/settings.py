"""The trainers' settings. They live apart from the trainers so that reading them needs no torch."""

from typing import Annotated, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from lanewise._config import Config, NamedConfig, by_name

LARGEST_ROLLOUT = 2**21  # steps


class PpoSettings(NamedConfig):
    name = "ppo"

    num_envs: int = Field(512, ge=1, le=65536)
    rollout_steps: int = Field(32, ge=1, le=4096)  # of each environment, between updates
    epochs: int = Field(2, ge=1, le=100)
    minibatch_size: int = Field(1024, ge=2)
    hidden_sizes: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = (64, 64)
    learning_rate: PositiveFloat = 3e-3  # falls linearly to 0 over the run

    gae_lambda: float = Field(0.9, ge=0, le=1)
    clip_range: PositiveFloat = 0.2
    entropy_weight: NonNegativeFloat = 0.02  # falls with the learning rate; discrete actions only
    value_weight: PositiveFloat = 1.0
    max_gradient_norm: PositiveFloat = 0.5
    initial_deviation: PositiveFloat = 0.4  # of continuous actions

    @pydantic.model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.num_envs * self.rollout_steps > LARGEST_ROLLOUT:
            raise ValueError(f"num_envs times rollout_steps may be at most {LARGEST_ROLLOUT:,}")
        return self


ALGORITHMS = by_name(PpoSettings)


class RunSettings(Config):
    """What `train` asks of any trainer."""

    steps: PositiveInt | None
    seconds: PositiveFloat | None
    seed: int = Field(ge=0, lt=2**63)
    device: str
    evaluation_episodes: int = Field(ge=1, le=1_000_000)

    def share_spent(self, steps: int, seconds: float) -> float:
        return min(steps / self.steps if self.steps else seconds / (self.seconds or 1), 1.0)
