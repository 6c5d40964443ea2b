"""Writes api.md from the package's docstrings. Run it with `make docs`."""

import functools
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import lanewise as lw
from lanewise.behaviors.actions import ACTION_SETS, ActionSet
from lanewise.behaviors.counterfactual import Risk
from lanewise.behaviors.planners import PLANNERS
from lanewise.behaviors.rule_based import RULE_BASED
from lanewise.behaviors.with_recording import WITH_RECORDING
from lanewise.common.config import Config
from lanewise.diagnostics.check import Finding
from lanewise.diagnostics.falsify import Failure
from lanewise.envs.pettingzoo_parallel import DrivingParallelEnv
from lanewise.envs.single import DrivingEnv
from lanewise.envs.vector import DrivingVectorEnv
from lanewise.maps.map import Projection
from lanewise.observers.builtin import OBSERVERS, BlockObserver, NativeObserver
from lanewise.policies.policy import NetworkPolicy
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.scenarios.mapped import MapScenario
from lanewise.scenarios.openscenario.scene import OpenScenario
from lanewise.scenarios.recorded import RecordedScenario
from lanewise.world.reference_path import ReferencePath
from lanewise.world.vehicle import Body
from lanewise.world.view import LineAhead, Neighbour

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """\
# API reference

What this page lists is public, and keeps working in every later release. So do
`lanewise.__version__`, the Gymnasium ids, the [stored files](stored-files.md), and the commands and
flags that `lanewise --help` shows. Everything else may change, including all submodules and any
member that is not listed here.

`make docs` writes this page from the docstrings. The [glossary](glossary.md) explains its terms.
"""
RETURNED = (
    *(ActionSet, Body, DrivingEnv, DrivingParallelEnv, DrivingVectorEnv, Failure, Finding),
    *(
        BlockObserver,
        LineAhead,
        NativeObserver,
        Neighbour,
        NetworkPolicy,
        Projection,
        ReferencePath,
        Risk,
    ),
)
# Users get these from functions. Their constructors are not public.
NOT_CONSTRUCTED = (*RETURNED, lw.ObservedWorld, lw.Outcome, lw.Scenario, lw.World)
NAMED = {
    "Scenarios, for `make_scenario`": [
        *SCENARIOS.values(),
        MapScenario,
        RecordedScenario,
        OpenScenario,
    ],
    "Observers, for `make_observer`": OBSERVERS.values(),
    "Action sets, for `make_actions`": ACTION_SETS.values(),
    "Behaviors, for `load_behavior`": [
        *RULE_BASED.values(),
        *PLANNERS.values(),
        *WITH_RECORDING.values(),
    ],
}
NAMED_INTRODUCTION = """\
## Parts that are chosen by name

Each entry below shows a name, with its options and their defaults. The object that is made from it
has its `name` and each option as attributes, and `to_dict()` gives them as plain data.
`load_behavior` also knows "random", "shield" and the
[pretrained agents](driving-with-an-agent.md#pretrained-agents).
"""
PROPERTY = property | functools.cached_property
TITLES = {"Args": "Arguments"}


def own_classes(cls: type) -> list[type]:
    """A class and those of its bases that are ours, from the most general on."""
    return [each for each in reversed(cls.__mro__) if each.__module__.startswith("lanewise.")]


def members(cls: type) -> dict[str, tuple[Any, str]]:
    """Methods and properties by name, each with its docstring, which may be inherited or empty."""
    found: dict[str, tuple[Any, str]] = {}
    for base in own_classes(cls):
        for name, member in vars(base).items():
            is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
            # Some versions of pydantic put methods of their own into our classes.
            if not name.startswith(("_", "model_")) and (isinstance(member, PROPERTY) or is_method):
                inherited = found[name][1] if name in found else ""
                found[name] = member, inspect.cleandoc(member.__doc__ or inherited)
    return found


def public_members(cls: type) -> dict[str, tuple[Any, str]]:
    """A member is public if it has a docstring, unless that begins with "Internal:"."""
    return {
        name: (member, text)
        for name, (member, text) in members(cls).items()
        if text and not text.startswith("Internal:")
    }


def signature(name: str, function: Any) -> str:
    """Without annotations, since those name private types."""
    whole = inspect.signature(function)
    plain = [
        each.replace(annotation=each.empty)
        for each in whole.parameters.values()
        if each.name != "self"
    ]
    return f"{name}{whole.replace(parameters=plain, return_annotation=whole.empty)}"


def prose(docstring: str | None) -> str:
    """A docstring as Markdown."""
    text, *sections = re.split(r"^(\w+):\n", inspect.cleandoc(docstring or ""), flags=re.MULTILINE)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = textwrap.dedent(body)
        if title != "Returns":
            entries = re.sub(r"^(\w[\w, ]*):", r"- `\1`:", entries, flags=re.MULTILINE)
        text += f"{TITLES.get(title, title)}:\n\n{entries}"
    return text


def code(text: str) -> str:
    return "```text\n" + textwrap.fill(text, 96, subsequent_indent="    ") + "\n```"


def member_entries(cls: type, without: Iterable[str] = ()) -> Iterator[str]:
    for name, (member, text) in public_members(cls).items():
        if name not in without:
            term = name if isinstance(member, PROPERTY) else signature(name, getattr(cls, name))
            yield f"**`{term}`**: {prose(text)}"


def function_entry(function: Any) -> Iterator[str]:
    yield f"### {function.__name__}"
    yield code(signature(function.__name__, function))
    yield prose(function.__doc__)


def class_entry(cls: type) -> Iterator[str]:
    yield f"### {cls.__name__}"
    if cls not in NOT_CONSTRUCTED and cls.__init__ is not object.__init__:
        yield code(signature(cls.__name__, cls))
    yield prose(cls.__doc__)
    yield from member_entries(cls)


def named_entry(cls: type[Config]) -> Iterator[str]:
    """With its options, and the members that it adds to a class which has its own entry."""
    options = [
        (field.alias or name) + ("" if field.is_required() else f"={_default(field)}")
        for name, field in cls.model_fields.items()
    ]
    yield f"### {cls.name}"
    yield code(f"{cls.name}({', '.join(options)})")
    yield prose(cls.__doc__)
    described = (*RETURNED, Config, lw.Scenario, lw.BehaviorModel)
    listed = [base for base in cls.__mro__ if base in described]
    yield from member_entries(cls, without={name for base in listed for name in members(base)})


def _default(field: Any) -> str:
    return "..." if isinstance(field.default, Config) else repr(field.default)


def section(title: str, entry: Callable[[Any], Iterator[str]], things: Iterable[Any]) -> list[str]:
    return [f"## {title}", *(text for thing in things for text in entry(thing))]


def page() -> str:
    public = [getattr(lw, name) for name in lw.__all__]
    paragraphs = [
        INTRODUCTION,
        *section("Functions", function_entry, filter(inspect.isfunction, public)),
        *section("Classes", class_entry, filter(inspect.isclass, public)),
        *section("Objects that lanewise returns", class_entry, RETURNED),
        NAMED_INTRODUCTION,
    ]
    for title, classes in NAMED.items():
        paragraphs += section(title, named_entry, classes)
    return "\n\n".join(each.strip() for each in paragraphs if each) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
