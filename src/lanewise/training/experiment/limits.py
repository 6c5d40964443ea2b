"""A user's bounds on the mean costs of an episode."""

from collections.abc import Mapping
from typing import Any

from pydantic import PositiveFloat, create_model

from lanewise.common.checks import InputError
from lanewise.common.config import Config
from lanewise.fileio.reading import naming
from lanewise.rewards.reward import COSTS

_FIELDS: dict[str, Any] = dict.fromkeys(COSTS, (PositiveFloat | None, None))
_Limits = create_model("Limits", __base__=Config, **_FIELDS)


def checked_limits(limits: object) -> dict[str, float]:
    """Those that were given, in the order of COSTS."""
    if not isinstance(limits, Mapping):
        raise InputError(f"limits must map costs to their bounds, not {limits!r:.80}")
    with naming("limits"):
        given = _Limits(**limits).to_dict()
    return {name: bound for name, bound in given.items() if bound is not None}
