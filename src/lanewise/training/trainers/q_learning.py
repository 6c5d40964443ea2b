"""What DQN, QR-DQN, IQN and FQF share. Each has its own network; DQN also its own loss."""

import abc
import copy
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from lanewise.policies.architecture import Architecture
from lanewise.training.experience.replay import PrioritizedReplay, Replay, Transitions
from lanewise.training.experience.sequence_replay import SequenceReplay, Sequences
from lanewise.training.experience.sum_tree import Rows
from lanewise.training.networks.layers import Mlp, masked
from lanewise.training.networks.network import Memory, Network
from lanewise.training.trainers.exploration import epsilons
from lanewise.training.trainers.off_policy import OffPolicy
from lanewise.training.trainers.settings import QSettings
from lanewise.training.trainers.trainer import TrainerContext

OwnSettings = TypeVar("OwnSettings", bound=QSettings)


class Returns(NamedTuple):
    """Each action's return, as atoms of a distribution. DQN has a single one."""

    atoms: Tensor  # (batch, atoms, actions)
    fractions: Tensor  # (batch or 1, atoms): the quantile that each atom stands for
    masses: Tensor  # (batch or 1, atoms): its probability
    embedding: Tensor  # (batch, size), from which they were computed

    def best_actions(self, masks: Tensor) -> Tensor:
        if self.atoms.shape[1] == 1:
            return masked(self.atoms[:, 0], masks).max(-1).indices
        means = (self.masses[..., None] * self.atoms).sum(1)
        return masked(means, masks).max(-1).indices

    def of(self, actions: Tensor) -> Tensor:
        """(batch, atoms)"""
        return of_actions(self.atoms, actions)


def of_actions(atoms: Tensor, actions: Tensor) -> Tensor:
    return atoms.gather(2, actions[:, None, None].expand(-1, atoms.shape[1], 1))[..., 0]


class QNetwork(Network):
    """A dueling network (Wang et al., 2016) has a second stream, for the state's value.

    That is the same for all actions, so the agent file does without it.
    """

    masses: Tensor
    middles: Tensor

    def __init__(self, architecture: Architecture, settings: QSettings, atoms: int = 1) -> None:
        super().__init__(architecture, output_gain=0.1, noisy=settings.noisy)
        *sizes, outputs = architecture.sizes[-3:]
        sizes.append(outputs // architecture.action_space.choices)
        self.value = Mlp(sizes, 0.1, settings.noisy) if settings.dueling else None
        size = architecture.memory_size
        self.memory = Memory(architecture.embedding_size, size) if size else None
        masses = torch.full((1, atoms), 1 / atoms)
        self.register_buffer("masses", masses, persistent=False)
        self.register_buffer("middles", masses.cumsum(1) - masses / 2, persistent=False)

    def atoms(self, embedding: Tensor) -> Tensor:
        """(batch, atoms, actions), from an embedding for each row or for each atom."""
        batch, choices = len(embedding), self.architecture.action_space.choices
        atoms = self.layers.finish(embedding).reshape(batch, -1, choices)
        if self.value is None:
            return atoms
        values = self.value.finish(embedding).reshape(batch, -1, 1)
        return atoms + (values - atoms.mean(-1, keepdim=True))

    def returns(self, embedding: Tensor) -> Returns:
        """Atoms of equal mass, at fixed fractions."""
        return Returns(self.atoms(embedding), self.middles, self.masses, embedding)

    def recall(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings of sequences (steps, batch, size), and the memory after them."""
        assert self.memory is not None
        embeddings = self.embed(features)
        starting = torch.zeros(features.shape[:2], dtype=torch.bool, device=features.device)
        states = self.memory(embeddings, starting, memory)
        return embeddings + self.memory.output(states), states[-1]

    def forward(self, features: Tensor | Sequences) -> Returns:
        if not isinstance(features, Sequences):
            return self.returns(self.embed(features))
        embeddings, _ = self.recall(features.features, features.memory)
        return self.returns(embeddings[features.steps, features.sequences])


class QLearning(OffPolicy[OwnSettings]):
    saved: tuple[str, ...] = (*OffPolicy.saved, "target", "updates")
    network: QNetwork

    def __init__(self, context: TrainerContext, settings: OwnSettings, network: QNetwork) -> None:
        super().__init__(context, settings)
        self.network = network.to(self.device)
        self.target = copy.deepcopy(self.network)
        self.optimiser = self.optimiser_of(self.learned_parameters())
        self.updates = 0
        buffer = (self.envs, settings.capacity, self.discount, settings.n_step)
        if size := context.architecture.memory_size:
            self.replay = SequenceReplay(*buffer, settings.sequence_length, size)
            self.memory = torch.zeros(self.envs.count, size, device=self.device)
            self.saved = (*self.saved, "memory")
        elif settings.prioritized:
            self.replay = PrioritizedReplay(*buffer, settings.priority_exponent)
        else:
            self.replay = Replay(*buffer)

    @abc.abstractmethod
    def losses(
        self, predicted: Returns, actions: Tensor, targets: Tensor, masses: Tensor
    ) -> Tensor:
        """(batch,), against target atoms (batch, atoms) of these masses."""

    def learned_parameters(self) -> Iterable[nn.Parameter]:
        return self.network.parameters()

    def explore(self, features: Tensor, progress: float, random: np.random.Generator) -> np.ndarray:
        count, choices = self.envs.count, self.envs.action_space.choices
        at_random = random.random(count) < epsilons(self.settings.exploration, count, progress)
        masks = self.envs.masks
        best = self._returns_now(features).best_actions(self.tensor(masks)).cpu().numpy()
        if masks.size:
            drawn = (random.random(masks.shape) + masks).argmax(axis=1)
        else:
            drawn = random.integers(choices, size=count)
        return np.asarray(np.where(at_random, drawn, best))

    @torch.no_grad()
    def targets_of(self, batch: Transitions) -> tuple[Tensor, Tensor]:
        """The atoms (batch, atoms) of the return, and their masses."""
        following = self.target(batch.following)
        # Double Q-learning (van Hasselt et al., 2016): one network chooses, the other judges.
        chooser = self.network(batch.following) if self.settings.double else following
        atoms = following.of(chooser.best_actions(batch.following_masks))
        return batch.returns[:, None] + batch.discounts[:, None] * atoms, following.masses

    def update(self, rows: Rows, progress: float) -> dict[str, Tensor]:
        settings, batch = self.settings, self.transitions(rows)
        if self.updates % settings.target_period == 0:
            self.target.load_state_dict(self.network.state_dict())
        self.updates += 1
        targets, masses = self.targets_of(batch)
        predicted = self.network(batch.features)
        losses = self.losses(predicted, batch.actions, targets, masses)
        if isinstance(self.replay, PrioritizedReplay):
            correction = settings.priority_correction * (1 - progress) + progress
            losses = losses * self.tensor(self.replay.importance(rows, correction))
            means = (predicted.masses * predicted.of(batch.actions)).sum(1)
            errors = ((masses * targets).sum(1) - means).detach().nan_to_num()
            self.replay.prioritize(rows, errors.cpu().numpy())
        figures = self.learn_more(predicted, batch.actions, progress)
        self.optimiser.descend(loss := losses.mean(), progress)
        return {"value_loss": loss, **figures}

    def learn_more(
        self, predicted: Returns, actions: Tensor, progress: float
    ) -> Mapping[str, Tensor]:
        """Whatever else an algorithm learns from a batch, with its losses."""
        return {}

    def _returns_now(self, features: Tensor) -> Returns:
        """Of the environments' present features. It moves the memory on, if there is one."""
        if not isinstance(self.replay, SequenceReplay):
            return self.network.forward(features)
        before = self.memory * self.tensor(~self.envs.starting)[:, None]
        self.replay.acting_memory = before.cpu().numpy()
        embeddings, self.memory = self.network.recall(features[None], before)
        return self.network.returns(embeddings[0])
