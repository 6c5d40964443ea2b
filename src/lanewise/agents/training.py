"""`train`: checks a request, then hands it to the run loop."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise._checks import InputError
from lanewise._config import make_named
from lanewise._files import PathLike
from lanewise.agents.agent_file import AGENT_FILE_NAME
from lanewise.agents.settings import ALGORITHMS, RunSettings
from lanewise.behaviors.actions import ActionsChoice
from lanewise.envs.task import ScenarioChoices, Task
from lanewise.evaluators.reward import RewardChoice
from lanewise.observers.builtin import ObserverChoice

DEFAULT_SECONDS = 60.0


def train(
    scenario: ScenarioChoices,
    out: PathLike,
    *,
    algo: str | Mapping[str, Any] = "ppo",
    actions: ActionsChoice = "macro",
    observer: ObserverChoice = "frenet",
    reward: RewardChoice = None,
    steps: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    device: str = "cpu",
    evaluation_episodes: int = 1000,
    progress: bool = True,
) -> dict[str, float]:
    """Train an agent, and write `agent.safetensors` and TensorBoard events into the folder `out`.

    Args:
        scenario: one, or a list to mix in equal parts.
        algo: a name, or a mapping of `name` and the settings to change.
        steps, seconds: the budget; one or neither, which means 60 s. Only a budget of steps
            gives the same agent again.
        device: torch's name of the device for the networks.
        evaluation_episodes: how many unseen episodes each evaluation drives.

    Returns:
        The saved agent's outcome rates and `mean_return` on episodes that played no part in
        training or choosing it, and the `steps` and `seconds` spent.
    """
    if steps is not None and seconds is not None:
        raise InputError("give a budget of steps or of seconds, not both")
    if steps is None and seconds is None:
        seconds = DEFAULT_SECONDS
    run_settings = RunSettings(
        steps=steps,
        seconds=seconds,
        seed=seed,
        device=device,
        evaluation_episodes=evaluation_episodes,
    )
    settings = make_named("algorithm", ALGORITHMS, algo, {})
    task = Task.of(scenario, actions, observer, reward, {})

    path = Path(out) / AGENT_FILE_NAME
    if path.exists():
        raise InputError(f"{path} exists already: remove it, or train into another folder")

    from lanewise.agents.run import run  # imports torch

    return run(task, settings, run_settings, path, progress)
