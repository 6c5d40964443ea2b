"""The kinds of road user."""

from typing import Literal, cast

from lanewise.common.native import core

Kind = Literal["car", "lorry", "bus", "motorcycle", "bicycle", "pedestrian", "object"]


def kinds_in(world: core.World) -> list[Kind]:
    """Each road user's, in the order of their ids."""
    return cast(list[Kind], world.kinds())


def kind_of_size(length: float, width: float) -> Kind:
    """The likeliest kind of a road user whose file or host names none. Sizes are in metres."""
    return cast(Kind, core.kind_of_size(length, width))
