"""Frozen, validated options that round-trip through JSON."""

from collections.abc import Generator, Mapping
from typing import Any, ClassVar, Self, TypeVar

import pydantic

from lanewise.common.checks import InputError, check_known

# Marks a field that came after the first release, as in `Annotated[bool, LATER]`. Plain data holds
# it only if it differs from its default, so that stored runs stay as they are.
LATER = object()


class Config(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **options: Any) -> None:
        fields = type(self).option_fields()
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

    @pydantic.model_serializer(mode="wrap")
    def _without_later_defaults(self, serialise: pydantic.SerializerFunctionWrapHandler) -> Any:
        data = serialise(self)
        for name, field in type(self).model_fields.items():
            if LATER in field.metadata and getattr(self, name) == field.default:
                data.pop(name, None)
        return data

    @classmethod
    def option_fields(cls) -> dict[str, Any]:
        """Internal: the fields, by the names that users give."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}


class NamedConfig(Config):
    """One of several kinds, which users choose by name."""

    name: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **super().to_dict()}

    def core_options(self, without: set[str] | None = None) -> dict[str, Any]:
        """Internal: its fields as the core's part of the same name takes them."""
        return self.model_dump(exclude=without, exclude_none=True)


class BuildingConfig(NamedConfig):
    """Caches what it builds from its fields, which copies with other fields and pickles lack."""

    def __iter__(self) -> Generator[tuple[str, Any], None, None]:
        yield from self._field_values().items()  # pydantic would add the cached values

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Internal: pydantic's would keep the cached values."""
        return type(self)(**self.model_dump(by_alias=True) | dict(update or {}))

    copy = model_copy  # type: ignore[assignment]

    def __getstate__(self) -> dict[Any, Any]:
        return super().__getstate__() | {"__dict__": self._field_values()}

    def __deepcopy__(self, memo: Any = None) -> Self:
        return self

    def _field_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}


Named = TypeVar("Named", bound=NamedConfig)
Kind = TypeVar("Kind", bound=type[NamedConfig])


class Registry(dict[str, type[Named]]):
    """The kinds of one thing that users choose by name. Decorating a class with `add` lists it."""

    def add(self, kind: Kind) -> Kind:
        self[kind.name] = kind  # type: ignore[assignment]
        return kind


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


def python_marker(thing: object) -> dict[str, str]:
    """Stands in a file for an object of the user's. It is only ever shown, never imported."""
    return {"python": getattr(thing, "__qualname__", type(thing).__qualname__)}


def _describe(problem: Mapping[str, Any]) -> str:
    field = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        cause = "is missing"
    else:
        cause = f"{problem['msg'][0].lower()}{problem['msg'][1:]}, not {problem['input']!r:.80}"
    return f"{field}: {cause}" if field else cause
