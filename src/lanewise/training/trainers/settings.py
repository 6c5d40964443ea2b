"""The trainers' settings. They live apart from the trainers so that reading them needs no torch."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from lanewise.behaviors.action_space import ActionSpace
from lanewise.common.checks import InputError
from lanewise.common.config import NamedConfig, by_name
from lanewise.observers.graph import EGO_SIZE, node_count
from lanewise.policies.architecture import (
    Architecture,
    Count,
    HiddenSizes,
    Rounds,
    Width,
)
from lanewise.training.trainers.encoders import EncoderChoice
from lanewise.training.trainers.exploration import Exploration, LinearSchedule

LARGEST_ROLLOUT = 2**21  # steps
LARGEST_STORE = 2**29  # features in a rollout, a replay buffer or a data set: 2 GB
LARGEST_TENSOR = 2**28

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
EnvironmentCount = Annotated[int, Field(ge=1, le=65536)]
RolloutSteps = Annotated[int, Field(ge=1, le=4096)]
BatchSize = Annotated[int, Field(ge=2, le=65536)]
Capacity = Annotated[int, Field(ge=1)]


class AlgorithmSettings(NamedConfig):
    needs_actions: ClassVar[Literal["discrete", "continuous"] | None] = None

    num_envs: EnvironmentCount
    rollout_steps: RolloutSteps  # of each environment, between rounds of updates
    minibatch_size: BatchSize
    learning_rate: Rate  # falls linearly to 0 over the run
    max_gradient_norm: PositiveFloat = 10.0
    encoder: EncoderChoice = "mlp"
    hidden_sizes: HiddenSizes = (64, 64)
    graph_width: Width = 32
    graph_rounds: Rounds = 2

    def architecture(self, features: int, actions: ActionSpace) -> Architecture:
        kind = "mixed" if actions.is_mixed else "discrete" if actions.choices else "continuous"
        if self.needs_actions not in (None, kind):
            raise InputError(
                f"{self.name} needs {self.needs_actions} actions, not {kind} ones: set actions"
            )
        if self._stored_rows() * features > LARGEST_STORE:
            raise InputError(
                f"{self.name} would hold {self._stored_rows():,} observations of {features} "
                f"features, but may hold {LARGEST_STORE:,} features in all"
            )
        parts = self._parts()
        if self.encoder == "graph":
            if not node_count(features):
                raise InputError("the graph encoder needs the graph observer")
            features = EGO_SIZE
            parts |= {"graph_width": self.graph_width, "graph_rounds": self.graph_rounds}
        return Architecture(
            features=features, action_space=actions, hidden_sizes=self.hidden_sizes, **parts
        )

    def _parts(self) -> dict[str, Any]:
        """The algorithm's own fields of the architecture."""
        return {}

    def _stored_rows(self) -> int:
        return self.num_envs * self.rollout_steps

    @pydantic.model_validator(mode="after")
    def _check_rollout(self) -> Self:
        if self.num_envs * self.rollout_steps > LARGEST_ROLLOUT:
            raise ValueError(f"num_envs times rollout_steps may be at most {LARGEST_ROLLOUT:,}")
        return self


class PpoSettings(AlgorithmSettings):
    name = "ppo"

    num_envs: EnvironmentCount = 512
    rollout_steps: RolloutSteps = 32
    minibatch_size: BatchSize = 1024
    learning_rate: Rate = 3e-3
    max_gradient_norm: PositiveFloat = 0.5
    epochs: int = Field(2, ge=1, le=100)
    gae_lambda: Share = 0.9
    clip_range: PositiveFloat = 0.2
    entropy_weight: NonNegativeFloat = 0.02  # falls with the learning rate; discrete actions only
    revival_weight: NonNegativeFloat = 0.0  # the same, for a loss that keeps every choice alive
    lenient_until: Share = 0.0  # of the run, over which the penalties grow to their full size
    value_weight: PositiveFloat = 1.0
    weight_decay: Share = 0.0  # as in AdamW
    renew_dormant: bool = False  # hidden units that are hardly ever on start afresh
    initial_deviation: PositiveFloat = 0.4  # of continuous actions
    sample_share: Rate = 1.0  # of the steps, which an epoch draws by the size of their advantages
    shared_trunk: bool = False  # the critic reads the actor's last hidden layer
    recurrent: bool = False
    memory_size: Width = 32
    trial_episodes: int = Field(1, ge=1, le=100)  # over which the memory and the return last

    def _parts(self) -> dict[str, Any]:
        return {"memory_size": self.memory_size} if self.recurrent else {}

    @pydantic.model_validator(mode="after")
    def _check_renewal(self) -> Self:
        if self.renew_dormant and self.recurrent:
            raise ValueError("renew_dormant is for networks without a memory")
        return self

    @pydantic.model_validator(mode="before")
    @classmethod
    def _suit_the_network(cls, options: Any) -> Any:
        if not isinstance(options, Mapping):
            return options
        usual: dict[str, Any] = {}
        encoder = options.get("encoder", "mlp")
        if encoder != "mlp":  # its steps cost several times as much, so each has to teach more
            usual |= {"num_envs": 256, "rollout_steps": 16, "minibatch_size": 512}
        if encoder not in ("mlp", "graph"):
            usual |= {"learning_rate": 1e-3}
        if options.get("trial_episodes", 1) != 1:  # a gradient has to reach into earlier episodes
            usual |= {"num_envs": 256, "rollout_steps": 64, "minibatch_size": 4096}
            usual |= {"recurrent": True, "gae_lambda": 0.95}
        return usual | dict(options)


class OffPolicySettings(AlgorithmSettings):
    num_envs: EnvironmentCount = 256
    rollout_steps: RolloutSteps = 8
    minibatch_size: BatchSize = 512
    learning_rate: Rate = 2e-3
    updates: int = Field(8, ge=1, le=65536)  # after each rollout
    capacity: Capacity = 2**17  # of the replay buffer
    warm_up_steps: NonNegativeInt = 2000  # before the first update
    n_step: int = Field(3, ge=1, le=100)

    def _stored_rows(self) -> int:
        return self.capacity


class SacSettings(OffPolicySettings):
    name = "sac"
    needs_actions = "continuous"

    n_step: int = Field(5, ge=1, le=100)
    target_rate: float = Field(0.02, gt=0, le=1)  # at which the target critics follow, each update
    initial_temperature: PositiveFloat = 0.05  # as a share of the returns' spread
    noise_persistence: float = Field(0.7, ge=0, lt=1)  # its correlation from one step to the next
    target_entropy: float = -0.5  # for each dimension of the action

    def _parts(self) -> dict[str, Any]:
        return {"head": "tanh"}


class QSettings(OffPolicySettings):
    needs_actions = "discrete"

    target_period: int = Field(64, ge=1)  # updates between copies to the target network
    huber_threshold: PositiveFloat = 1.0
    double: bool = True
    dueling: bool = False
    noisy: bool = False
    prioritized: bool = False
    priority_exponent: Share = 0.6
    priority_correction: Share = 0.4  # rises to 1 over the run
    exploration: Exploration = (LinearSchedule(),)
    recurrent: bool = False
    memory_size: Width = 32
    sequence_length: int = Field(16, ge=1, le=1024)  # steps that are replayed in one piece

    def _parts(self) -> dict[str, Any]:
        return {"memory_size": self.memory_size} if self.recurrent else {}

    @pydantic.model_validator(mode="before")
    @classmethod
    def _let_noise_explore(cls, options: Any) -> Any:
        is_noisy = isinstance(options, Mapping) and options.get("noisy") is True
        return {"exploration": 0.0, **options} if is_noisy else options

    @pydantic.model_validator(mode="after")
    def _check_minibatch(self) -> Self:
        if self.recurrent and self.prioritized:
            raise ValueError("prioritized draws single steps, so it is not for a recurrent network")
        atoms = getattr(self, "samples", getattr(self, "quantiles", 1))
        if self.minibatch_size * atoms * max(atoms, *self.hidden_sizes) > LARGEST_TENSOR:
            raise ValueError(
                "minibatch_size, times the quantiles, times the larger of those and the widest "
                f"layer, may be at most {LARGEST_TENSOR:,}"
            )
        return self


class DqnSettings(QSettings):
    name = "dqn"


class QrdqnSettings(QSettings):
    name = "qrdqn"

    quantiles: Count = 16

    def _parts(self) -> dict[str, Any]:
        return super()._parts() | {"head": "quantiles", "quantiles": self.quantiles}


class IqnSettings(QSettings):
    name = "iqn"

    minibatch_size: BatchSize = 256
    samples: Count = 8  # fractions drawn for each prediction and target
    quantiles: Count = 32  # evenly spaced fractions, by which the saved agent drives
    cosines: Count = 16

    def _parts(self) -> dict[str, Any]:
        return super()._parts() | {
            "head": "implicit",
            "quantiles": self.quantiles,
            "cosines": self.cosines,
        }


class FqfSettings(QSettings):
    name = "fqf"

    minibatch_size: BatchSize = 256
    quantiles: Count = Field(8, ge=2)
    cosines: Count = 16
    fraction_learning_rate: Rate = 1e-4
    fraction_entropy_weight: NonNegativeFloat = 1e-3

    def _parts(self) -> dict[str, Any]:
        return super()._parts() | {
            "head": "fractions",
            "quantiles": self.quantiles,
            "cosines": self.cosines,
        }


class BcSettings(AlgorithmSettings):
    name = "bc"

    num_envs: EnvironmentCount = 1  # it drives only to be evaluated
    rollout_steps: RolloutSteps = 1
    minibatch_size: BatchSize = 512
    learning_rate: Rate = 3e-3
    hidden_sizes: HiddenSizes = (128, 128)
    updates: int = Field(32, ge=1, le=65536)
    learn_crashes: bool = False  # also from demonstrations that collide or leave the road

    def architecture(self, features: int, actions: ActionSpace) -> Architecture:
        if actions.container:
            raise InputError(f"{self.name} cannot learn actions that have several parts")
        return super().architecture(features, actions)


class DaggerSettings(BcSettings):
    name = "dagger"

    num_envs: EnvironmentCount = 64
    rollout_steps: RolloutSteps = 16
    capacity: Capacity = 2**18  # of the data set, whose oldest examples make way
    teacher_until: Share = 0.1  # the share of the run over which its part in the driving falls to 0

    def _stored_rows(self) -> int:
        return self.capacity


ALGORITHMS = by_name(
    PpoSettings,
    SacSettings,
    DqnSettings,
    QrdqnSettings,
    IqnSettings,
    FqfSettings,
    BcSettings,
    DaggerSettings,
)
