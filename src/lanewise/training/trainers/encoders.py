"""The setting `encoder`: the name of a built-in one, or a torch module of the user's."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import pydantic
from gymnasium import Space

from lanewise.common.checks import check_known
from lanewise.common.config import python_marker
from lanewise.common.references import import_object, is_reference, split_parameters
from lanewise.observers.shapes import boxes_of

BUILT_IN = ("mlp", "graph", "conv")


class OwnEncoder(NamedTuple):
    name: str
    make: Callable[..., Any]  # from the observation space to a module


def usual_encoder(space: Space[Any]) -> dict[str, Any]:
    """The setting for observations of this space."""
    has_picture = any(len(box.shape) == 3 for _, box in boxes_of(space))
    return {"encoder": "conv" if has_picture else "mlp"}


def _encoder(choice: Any) -> str | OwnEncoder:
    if isinstance(choice, OwnEncoder):
        return choice
    if isinstance(choice, str) and is_reference((parts := split_parameters(choice))[0]):
        return OwnEncoder(choice, functools.partial(_callable(import_object(parts[0])), **parts[1]))
    if callable(choice):
        return OwnEncoder(python_marker(choice)["python"], _callable(choice))
    check_known("encoder", choice, [*BUILT_IN, "module:Class"])
    return str(choice)


def _callable(found: Any) -> Callable[..., Any]:
    """A module is callable too, but some trainers need several, and all seed their own."""
    if not callable(found) or (hasattr(found, "forward") and not isinstance(found, type)):
        raise ValueError(
            "give a class or a function that makes a module from the observation space"
        )
    return found  # type: ignore[no-any-return]


EncoderChoice = Annotated[
    str | OwnEncoder,
    pydantic.PlainValidator(_encoder),
    pydantic.PlainSerializer(lambda each: each if isinstance(each, str) else {"python": each.name}),
]
