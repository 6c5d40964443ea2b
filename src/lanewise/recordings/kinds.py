"""The kinds of road user."""

from typing import Literal

Kind = Literal["car", "lorry", "bus", "motorcycle", "bicycle", "pedestrian", "object"]

NARROWEST_CAR, SHORTEST_LORRY, SHORTEST_BICYCLE = 1.2, 7.0, 1.2  # m


def kind_of_size(length: float, width: float) -> Kind:
    """The likeliest kind of a road user whose file or host names none. Sizes are in metres."""
    if width < NARROWEST_CAR:
        return "pedestrian" if length < SHORTEST_BICYCLE else "bicycle"
    return "car" if length < SHORTEST_LORRY else "lorry"
