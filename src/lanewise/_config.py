"""Frozen, validated options that round-trip through JSON."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import pydantic

from lanewise._checks import InputError, check_known


class Config(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **options: Any) -> None:
        fields = type(self)._options()
        for key, value in options.items():
            check_known("option", key, fields)
            default = fields[key].default
            is_part = isinstance(default, Config) and not isinstance(default, NamedConfig)
            if is_part and isinstance(value, Mapping):
                options[key] = {**default.model_dump(), **value}  # a part keeps the other defaults
        try:
            super().__init__(**options)
        except pydantic.ValidationError as error:
            raise InputError("; ".join(map(_describe, error.errors()))) from None

    def to_dict(self) -> dict[str, Any]:
        """Plain data from which an equal object can be made."""
        return self.model_dump(mode="json", by_alias=True)

    @classmethod
    def _options(cls) -> dict[str, Any]:
        """The fields, by the names that users give."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}


class NamedConfig(Config):
    """One of several kinds, which users choose by name."""

    name: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **super().to_dict()}


Named = TypeVar("Named", bound=NamedConfig)


def by_name(*classes: type[Named]) -> dict[str, type[Named]]:
    return {each.name: each for each in classes}


def make_named(
    kind: str, known: Mapping[str, type[Named]], choice: Any, options: Mapping[str, Any]
) -> Named:
    """Make what `choice` stands for: a name, the result of `to_dict`, or such an object itself."""
    if isinstance(choice, NamedConfig):
        choice = choice.to_dict()
    merged = {**choice, **options} if isinstance(choice, Mapping) else {"name": choice, **options}
    name = merged.pop("name", None)
    check_known(kind, name, known)
    try:
        return known[name](**merged)
    except InputError as error:
        raise InputError(f"{kind} {name!r}: {error}") from None


def _describe(problem: Mapping[str, Any]) -> str:
    field = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        cause = "is missing"
    else:
        cause = f"{problem['msg'][0].lower()}{problem['msg'][1:]}, not {problem['input']!r:.80}"
    return f"{field}: {cause}" if field else cause
