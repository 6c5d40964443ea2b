"""What the single and the vector environment share."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from lanewise._checks import check_known
from lanewise.behaviors.actions import ActionsChoice, ActionSet, make_actions
from lanewise.evaluators.reward import Reward, RewardChoice
from lanewise.observers.builtin import ObserverChoice, make_observer
from lanewise.observers.observer import Observer
from lanewise.scenarios.builtin import ScenarioChoice, make_scenario
from lanewise.scenarios.scenario import Scenario

RENDER_MODES = ["rgb_array"]


class Task(NamedTuple):
    """How a learner meets a scenario."""

    scenario: Scenario
    actions: ActionSet
    observer: Observer
    reward: Reward

    @classmethod
    def of(
        cls,
        scenario: ScenarioChoice,
        actions: ActionsChoice,
        observer: ObserverChoice,
        reward: RewardChoice,
        fields: Mapping[str, Any],
    ) -> Self:
        base = make_scenario(scenario)
        for key in fields:  # here, so that a slip in any keyword finds its nearest
            check_known("option", key, [*cls._fields, *type(base).model_fields])
        return cls(
            make_scenario(base, **fields),
            make_actions(actions),
            make_observer(observer),
            Reward(base._reward_weights(), reward),
        )

    def metadata(self, render_mode: str | None) -> dict[str, Any]:
        if render_mode is not None:
            check_known("render mode", render_mode, RENDER_MODES)
        return {"render_modes": RENDER_MODES, "render_fps": 1 / self.scenario.dt}
