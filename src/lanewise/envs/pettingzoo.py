"""The way in to the PettingZoo environment. Importing this does not import PettingZoo."""

from typing import TYPE_CHECKING, Any

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.extras import import_extra
from lanewise.envs.spec import EnvSpec
from lanewise.observers.making import ObserverChoice
from lanewise.rewards.reward import RewardChoice
from lanewise.scenarios.making import ScenarioChoice

if TYPE_CHECKING:
    from lanewise.envs.pettingzoo_parallel import DrivingParallelEnv


def make_parallel_env(
    scenario: ScenarioChoice,
    *,
    preset: str | None = None,
    actions: ActionsChoice | None = None,
    observer: ObserverChoice | None = None,
    reward: RewardChoice = None,
    render_mode: str | None = None,
    **fields: Any,
) -> "DrivingParallelEnv":
    """A scenario as a PettingZoo `ParallelEnv`. Other keywords are scenario fields.

    Its agents are the ego, `car_0`, and the scenario's generated or recorded cars, but for
    learned traffic. On maps and recordings, cars that appear during an episode join in.
    """
    import_extra("pettingzoo", "pettingzoo")
    from lanewise.envs.pettingzoo_parallel import DrivingParallelEnv

    spec = EnvSpec.of(scenario, actions, observer, reward, fields, 1, preset)
    return DrivingParallelEnv(spec, render_mode)
