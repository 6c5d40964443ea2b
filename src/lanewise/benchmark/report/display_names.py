"""Telling planners and scenarios apart where their whole labels do not fit."""

import itertools
import re
import string
from collections.abc import Sequence
from typing import NamedTuple

_LONGEST = 20  # characters that a label may have and stay whole


class DisplayName(NamedTuple):
    label: str
    short: str
    number: int  # stands for it in the page's attributes and scripts

    @property
    def letter(self) -> str:
        lap, place = divmod(self.number, len(string.ascii_uppercase))
        return f"{string.ascii_uppercase[place]}{lap or ''}"


def display_names(labels: Sequence[str]) -> dict[str, DisplayName]:
    """Long paths lose the folders at their start, and the parts at their end, that all share."""
    parts = {label: re.split(r"[/\\]", label) for label in labels if len(label) > _LONGEST}
    paths = {label: each for label, each in parts.items() if len(each) > 1}
    start = _shared_length([*paths.values()])
    end = _shared_length([each[start:][::-1] for each in paths.values()])
    kept = {label: each[start : len(each) - end] or each[-2:] for label, each in paths.items()}
    shorts = {label: "/".join(each) for label, each in kept.items() if each != paths[label]}
    return {
        label: DisplayName(
            label, f"…/{shorts[label]}" if start and label in shorts else label, number
        )
        for number, label in enumerate(labels)
    }


def _shared_length(lists: Sequence[list[str]]) -> int:
    return len([*itertools.takewhile(lambda items: len({*items}) == 1, zip(*lists, strict=False))])
