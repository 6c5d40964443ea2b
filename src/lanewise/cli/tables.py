"""Results as tables for the terminal."""

import cmath
import textwrap
from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from lanewise.behaviors.counterfactual import Risk
from lanewise.world.world import ObservedWorld

_NARROWEST, _WIDEST = 80, 100  # characters; a narrower terminal wraps lines, and cuts no figure
_NAME_WIDTH = 30  # characters, beyond which a name may be folded

Cells = tuple[str, Sequence[str]]  # of a column, after its heading
Remarks = tuple[str, Sequence[Sequence[str]]]  # the same, with a list in each cell


def print_columns(
    heading: str, names: Sequence[str], figures: Iterable[Cells], remarks: Remarks | None = None
) -> None:
    """A table with a row for each name, and an empty line.

    Columns that do not fit go into a further table. Of a row's remarks, those that fit are shown.
    """
    console = Console(width=_width())
    name_width = max(map(cell_len, (heading, *names)))
    groups: list[list[Cells]] = [[]]
    for column in figures:
        needed = min(name_width, _NAME_WIDTH) + _width_of(*groups[-1], column)
        if groups[-1] and needed > console.width:
            groups.append([])
        groups[-1].append(column)
    for group in groups:
        room = console.width - _width_of(*group)
        width = min(name_width, _NAME_WIDTH if remarks else max(room, _NAME_WIDTH))
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
        table.add_column(heading, overflow="fold", width=width)
        for title, _ in group:
            table.add_column(Text(title), justify="right", no_wrap=True)
        columns = [names, *(cells for _, cells in group)]
        if remarks and group is groups[-1]:
            table.add_column(f" {remarks[0]}")
            columns.append([f" {_listed(each, room - width - 2)}" for each in remarks[1]])
        for cells in zip(*columns, strict=True):
            table.add_row(*map(Text, cells))
        console.print(table, "")


def print_sentence(text: str, indent: int = 0) -> None:
    """Wrapped to the width of the tables. A name stays whole."""
    wrapper = textwrap.TextWrapper(_width(), break_long_words=False, break_on_hyphens=False)
    wrapper.initial_indent = wrapper.subsequent_indent = " " * indent
    print(wrapper.fill(text))


def risk_table(risks: Iterable[tuple[ObservedWorld, Risk]]) -> Table:
    titles = "time, s", "risk", "vehicle", "ahead, m", "left, m", "its risk", "its influence, m"
    table = Table(*_figures(*titles), box=box.SIMPLE_HEAD)
    for view, risk in risks:
        cells = [f"{view.time:.2f}", f"{risk.risk:.0%}"]
        if (id := risk.critical_vehicle) is not None:
            x, y = (view.other_states[view.other_ids == id][0] - view.ego_state)[1:3]
            apart = complex(x, y) / cmath.rect(1, view.ego_state[3] - view.heading_error)
            cells += [str(id), f"{apart.real:z.1f}", f"{apart.imag:z.1f}"]
            cells += [f"{risk.by_vehicle[id]:.0%}", f"{risk.influence[id]:.2f}"]
        table.add_row(*cells)
    return table


def _figures(*titles: str) -> list[Column]:
    return [Column(title, justify="right", no_wrap=True) for title in titles]


def _width() -> int:
    return min(max(Console().width, _NARROWEST), _WIDEST)


def _width_of(*columns: Cells) -> int:
    """With the space before each."""
    return sum(1 + max(map(cell_len, (heading, *cells))) for heading, cells in columns)


def _listed(items: Sequence[str], width: int) -> str:
    """As many of the first as fit, but at least one."""
    texts = (", ".join(items[:count]) for count in range(len(items), 1, -1))
    return next((text for text in texts if len(text) <= width), "".join(items[:1]))
