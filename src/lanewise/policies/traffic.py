"""An agent file as the driver of many cars at once."""

import hashlib
from typing import Any, Self

from lanewise.behaviors.learned import LearnedBehavior, Masks
from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.fileio.reading import naming
from lanewise.observers.observer import Features
from lanewise.policies.agent_file import AgentFile, agent_path


class TrafficDriver:
    """It keeps nothing that changes: each car's memory is part of its world."""

    def __init__(self, agent: str) -> None:
        file, path = AgentFile.read(agent), agent_path(agent)
        driving = file.description.driving
        with naming(path):
            if driving is None:
                raise InputError("it was not trained on a scenario, so it cannot drive")
            for kind, part in (("observer", driving.observer), ("action set", driving.actions)):
                if "python" in part:
                    raise InputError(
                        f"it needs the {kind} {part['python']}, and files never run code: "
                        f"traffic takes only agents with a built-in {kind}"
                    )
            self._behavior = LearnedBehavior(
                file.policy(), driving.make_observer(None), driving.actions, driving.dt
            )
        self.dt = driving.dt  # s between decisions
        self.memory_size = file.description.network.memory_size or 0
        # Equal for equal files, so that their cars share a forward pass, whatever their scenario.
        self.key = int.from_bytes(hashlib.sha256(path.read_bytes()).digest()[:8])

    def native(self) -> core.TrafficPolicy:
        return core.TrafficPolicy(self.key, self._behavior.native, self._decide)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def _decide(
        self, features: Features, masks: Masks, memories: Features
    ) -> tuple[Floats, Features]:
        actions, remembered = self._behavior.act_on_batch(
            features, masks, memories if self.memory_size else None
        )
        numbers = self._behavior.actions.shaped(actions, features.shape[:1])
        return numbers, memories if remembered is None else remembered
