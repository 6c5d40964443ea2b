"""PPO whose rollouts and updates run in the core, on all threads."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from lanewise.common.native import core
from lanewise.rewards.reward import PENALTY_TERMS
from lanewise.training.experience.environments import Step
from lanewise.training.experience.worlds import Worlds
from lanewise.training.networks.optimiser import DECAYS
from lanewise.training.trainers.ppo import Decisions, Indices, Ppo, Rollout
from lanewise.training.trainers.settings import AlgorithmSettings, PpoSettings
from lanewise.training.trainers.trainer import TrainerContext

WIDEST = 256  # the layers of a wider network outgrow the cache, for which torch's products allow


def trains_in_core(settings: AlgorithmSettings, device: str) -> bool:
    """Whether this is PPO with a plain network on the CPU."""
    if not isinstance(settings, PpoSettings) or settings.encoder != "mlp" or settings.recurrent:
        return False
    return max(settings.hidden_sizes) <= WIDEST and device == "cpu" and settings.trial_episodes == 1


def make_ppo(context: TrainerContext, settings: PpoSettings) -> Ppo:
    is_native = trains_in_core(settings, str(context.device))
    is_mixed = context.architecture.action_space.is_mixed
    return (NativePpo if is_native and not is_mixed else Ppo)(context, settings)


class NativePpo(Ppo):
    """Works in place on the torch network and its optimiser, so a checkpoint serves both trainers.

    Environments that call the user's Python code are still driven by the torch network.
    """

    def __init__(self, context: TrainerContext, settings: PpoSettings) -> None:
        super().__init__(context, settings)
        self._twin = self.network.native_twin()
        self._update = core.PpoUpdate(self._twin, context.threads)
        self._rollout = None
        if isinstance(self.envs, Worlds) and self.envs.spec.is_native:
            batch, is_masked = self.envs.batch.native, self.envs.spec.actions.is_masked
            self._rollout = core.Rollout(
                batch, self._twin, settings.rollout_steps, is_masked, PENALTY_TERMS
            )
        self.gradient = torch.zeros_like(self.optimiser.vector)  # of the last minibatch

    def drive(self, random: np.random.Generator) -> tuple[Step, Decisions]:
        """The arrays are the core's own, and hold until the next rollout."""
        if self._rollout is None:
            return super().drive(random)
        assert isinstance(self.envs, Worlds)
        self._load_twin()
        steps, drawn, logs, values = self.envs.roll_out(self._rollout, int(random.integers(2**63)))
        self.episodes.record_stacked(steps)
        self.steps += int(np.count_nonzero(steps.acted))
        # A row rests in the step after its episode's end, where the last observation is valued.
        final_values = values[1:] * ~steps.terminated
        return steps, Decisions(*map(self.tensor, (drawn, logs, values, final_values)))

    def learn(
        self, rollout: Rollout, memory: Tensor, minibatches: Iterator[Indices], progress: float
    ) -> Tensor:
        settings, optimiser = self.settings, self.optimiser
        features, _, _, actions, logs, advantages, returns, weights, masks = map(
            Tensor.numpy, rollout
        )
        samples = features, actions.astype(np.float32), logs, advantages, returns, weights, masks
        terms = settings.clip_range, settings.value_weight, *self.exploration_weights(progress)
        state = optimiser.vector.numpy(), optimiser.mean.numpy(), optimiser.mean_square.numpy()
        self._load_twin()
        for chosen in minibatches:
            losses = self._update.differentiate(*samples, chosen, *terms, self.gradient.numpy())
            gradient = self.team.mean(self.gradient, len(chosen)).numpy()
            rate, epsilon = optimiser.count_step(progress)
            self._update.descend(gradient, *state, rate, epsilon, DECAYS, optimiser.max_norm)
        return torch.tensor(losses)

    def _load_twin(self) -> None:
        normaliser = self.network.normaliser
        parameters = self.optimiser.vector.numpy()
        self._twin.load(parameters, normaliser.mean.numpy(), normaliser.scale.numpy())
