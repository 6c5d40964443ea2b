"""From a name, a file or an object to a teacher, and back to what a config can hold."""

import os
from collections.abc import Mapping
from typing import Any

from lanewise.behaviors.actions import ActionsChoice
from lanewise.behaviors.periodic import PeriodicBehavior
from lanewise.common.checks import InputError
from lanewise.common.config import NamedConfig, make_named, python_marker
from lanewise.common.references import split_parameters
from lanewise.loading import BEHAVIORS, CONFIGURED, is_agent_file, load_behavior
from lanewise.policies.agent_file import AgentFile, agent_path


def load_teacher(choice: Any, is_policy: bool = False) -> Any:
    """A behavior; or, for an environment that is not ours, a policy."""
    if isinstance(choice, str | os.PathLike):
        if not is_policy:
            return load_behavior(choice)
        file = AgentFile.read(choice)
        if file.description.network.memory_size:
            raise InputError(f"{choice}: a recurrent agent can teach only on a scenario")
        return file.policy()
    if isinstance(choice, Mapping) and not is_policy:
        return make_named("behavior", CONFIGURED, choice, {})
    if isinstance(choice, type) or not callable(
        choice if is_policy else getattr(choice, "Plan", 0)
    ):
        wanted = "function from observations to actions" if is_policy else "behavior"
        raise InputError(f"a teacher is a name, an agent file or a {wanted}, not {choice!r:.80}")
    return choice


def actions_of(teacher: Any) -> ActionsChoice | None:
    """Those that its students should share, if it has any."""
    return teacher.actions if isinstance(teacher, PeriodicBehavior) else None


def describe_teacher(choice: Any, teacher: Any) -> Any:
    if isinstance(teacher, NamedConfig):
        return teacher.to_dict()
    if choice in BEHAVIORS:
        return choice
    is_plain = isinstance(choice, str) and not split_parameters(choice)[1]
    if isinstance(choice, os.PathLike) or (is_plain and is_agent_file(choice)):
        return str(agent_path(choice).resolve())
    return python_marker(teacher)
