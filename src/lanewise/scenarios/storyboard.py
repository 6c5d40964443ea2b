"""A script as a tree of elements, from which the core's flat tables are made."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from lanewise.common.native import core

NOBODY = -1  # in place of an actor
EGO = 0  # the placed road users follow, from 1 on

# A condition on another element is made once the elements have their numbers.
Condition = core.Condition | Callable[[Callable[["Element"], int]], core.Condition]
Trigger = Sequence[Sequence[Condition]]  # all conditions of any one group have to hold


@dataclasses.dataclass(eq=False)
class Element:
    """One actor's action, or a group of `members`. `cpp/world/script.hpp` says how it is played."""

    members: list["Element"] = dataclasses.field(default_factory=list)
    action: Any = None  # one of the core's
    actor: int = NOBODY
    start: Trigger = ()
    stop: Trigger = ()
    most_runs: int = 1
    priority: core.Priority = core.Priority.PARALLEL


def state_of(
    find: Callable[[], Element], state: core.Phase | core.Change, **options: Any
) -> Condition:
    """That an element is in a phase, or has just made a change. It need not exist yet."""
    quantity = core.Quantity.PHASE if isinstance(state, core.Phase) else core.Quantity.CHANGE
    return lambda number_of: core.Condition(
        quantity, core.Rule.EQUAL, 1, [number_of(find())], detail=int(state), **options
    )


def after(earlier: Element) -> Condition:
    return state_of(lambda: earlier, core.Phase.COMPLETE)


def one_after_another(steps: list[Element]) -> Element:
    for earlier, later in itertools.pairwise(steps):
        later.start = [[after(earlier)]]
    return Element(steps)


def build_script(
    root: Element,
    variables: Sequence[float] = (),
    absent: Sequence[int] = (),
    reversed_lanes: Sequence[int] = (),
    stops_at_end_of_road: bool = False,
) -> core.Script:
    """The ego succeeds when the trigger `root.stop` fires."""
    numbers: dict[Element, int] = {}
    links: dict[Element, tuple[int, int]] = {}  # to its parent, and past its last member

    def number(element: Element, parent: int) -> None:
        own = numbers[element] = len(numbers)
        for member in element.members:
            number(member, own)
        links[element] = parent, len(numbers)

    conditions: list[core.Condition] = []

    def listed(condition: Condition) -> int:
        conditions.append(condition(numbers.__getitem__) if callable(condition) else condition)
        return len(conditions) - 1

    number(root, NOBODY)
    elements = []
    for each in numbers:
        start, stop = ([[*map(listed, group)] for group in t] for t in (each.start, each.stop))
        parent, end = links[each]
        elements.append(
            core.Element(
                parent, end, start, stop, each.most_runs, each.priority, each.actor, each.action
            )
        )
    return core.Script(
        elements, conditions, variables, absent, sorted(reversed_lanes), stops_at_end_of_road
    )
