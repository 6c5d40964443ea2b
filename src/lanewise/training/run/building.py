"""From an experiment to its trainer, ready for the first iteration."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import Space

from lanewise.behaviors.actions import make_actions
from lanewise.common.checks import InputError
from lanewise.fileio.reading import naming
from lanewise.policies.agent_file import Training
from lanewise.policies.architecture import Architecture
from lanewise.training.experience.environments import Environments
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.networks.convolutions import Convolutions
from lanewise.training.networks.network import WithEncoder
from lanewise.training.networks.onnx_module import OnnxModule
from lanewise.training.networks.warm_start import LOGITS_PER_RETURN, adapt_weights, check_adaptable
from lanewise.training.run.process_state import usable_device
from lanewise.training.trainers.bc import Bc
from lanewise.training.trainers.dagger import Dagger
from lanewise.training.trainers.dqn import Dqn
from lanewise.training.trainers.encoders import OwnEncoder
from lanewise.training.trainers.fqf import Fqf
from lanewise.training.trainers.iqn import Iqn
from lanewise.training.trainers.native_ppo import make_ppo, trains_in_core
from lanewise.training.trainers.qrdqn import Qrdqn
from lanewise.training.trainers.sac import Sac
from lanewise.training.trainers.settings import ALGORITHMS, AlgorithmSettings, BcSettings, QSettings
from lanewise.training.trainers.trainer import Trainer, TrainerContext

TRAINERS: dict[str, Callable[[TrainerContext, Any], Trainer[Any]]] = {
    "ppo": make_ppo,
    **{each.__name__.lower(): each for each in (Sac, Dqn, Qrdqn, Iqn, Fqf, Bc, Dagger)},
}

# A narrow network gains nothing from more threads, which spin on the cores that worlds need.
WIDEST_ON_ONE_THREAD = 128


def torch_threads(experiment: Experiment) -> int:
    algo, run = experiment.algo, experiment.run
    is_wide = max(algo.hidden_sizes) > WIDEST_ON_ONE_THREAD or algo.encoder not in ("mlp", "graph")
    return run.threads if is_wide and not trains_in_core(algo, run.device) else 1


def seed_iteration(seed: int, iteration: int, device: str = "cpu") -> np.random.Generator:
    """Seed torch for an iteration, and return NumPy's generator for it.

    Each iteration starts afresh, so a checkpoint needs no generator's state.
    """
    random = np.random.default_rng([seed, iteration])
    # Seeding every kind of device takes as long as a small update.
    seed_torch = torch.default_generator.manual_seed if device == "cpu" else torch.manual_seed
    seed_torch(int(random.integers(2**63)))
    return random


def build_trainer(experiment: Experiment) -> Trainer[Any]:
    env_source, algo, run = experiment.env_source, experiment.algo, experiment.run
    device = usable_device(run.device)
    envs = env_source.open(algo.num_envs, run.threads, experiment.teacher)
    architecture = algo.architecture(envs.features.shape[1], envs.action_space)
    architecture = _with_encoder(architecture, algo.encoder, envs.observation_space)
    examples = _examples(experiment, envs)
    envs.reset_for_training(seed_iteration(run.seed, 0, run.device))
    discount, scale = env_source.discount, env_source.reward_scale
    context = TrainerContext(
        envs, architecture, discount, scale, device, examples, run.threads, env_source.limits
    )
    trainer = TRAINERS[algo.name](context, algo)
    if init := experiment.init:
        with naming(experiment.input_names.init):
            check_adaptable(init.description.network, architecture)
            gain = _output_gain(init.description.training, algo)
            trainer.adopt(adapt_weights(init.weights, init.description.network, architecture, gain))
    return trainer


def _with_encoder(
    plain: Architecture, encoder: str | OwnEncoder, space: Space[Any]
) -> Architecture:
    """With the torch module that `encoder` stands for, if it stands for one."""
    if encoder == "conv":
        encoder = OwnEncoder("conv", Convolutions)
    if not isinstance(encoder, OwnEncoder):
        return plain
    name, make = encoder
    try:
        inspect.signature(make).bind(space)
    except TypeError as error:
        raise InputError(f"encoder {name} has to take the observation space: {error}") from None

    def make_encoder() -> OnnxModule:
        if not isinstance(module := make(copy.deepcopy(space)), torch.nn.Module):
            raise InputError(f"encoder {name} must make a torch.nn.Module, not {module!r:.80}")
        return OnnxModule(module, space, f"encoder {name}")

    fields: dict[str, Any] = dict(plain) | {
        "encoder": name,
        "encoder_width": make_encoder().width(),
    }
    return WithEncoder(**fields, make_encoder=make_encoder)


def _output_gain(source: Training | None, target: AlgorithmSettings) -> float:
    """A Q-learner's outputs are returns, and the other algorithms' are logits."""
    has_returns = source and issubclass(ALGORITHMS.get(source.algo, AlgorithmSettings), QSettings)
    if isinstance(target, QSettings):
        return 1.0 if has_returns else 1 / LOGITS_PER_RETURN
    return LOGITS_PER_RETURN if has_returns else 1.0


def _examples(experiment: Experiment, envs: Environments) -> Any:
    if not (demonstrations := experiment.demonstrations):
        return None
    assert isinstance(experiment.algo, BcSettings)
    with naming(experiment.input_names.demonstrations):
        space = make_actions(demonstrations.description.driving.actions).layout
        if (demonstrations.features.shape[1], space) != (envs.features.shape[1], envs.action_space):
            raise InputError("its features or actions are not those of this run")
        return demonstrations.examples(experiment.algo.learn_crashes)
