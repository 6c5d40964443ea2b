"""Putting as many replays into the page as it has room for."""

from collections.abc import Mapping

from lanewise.benchmark.report.cases import Clip
from lanewise.benchmark.report.replays import Replay

MOST_BYTES = 14_000_000  # of the whole page
LEAST_ROOM = 2_000_000  # bytes that replays get even if the rest of the page leaves them less


def stretch_name(steps: range) -> str:
    """What the page calls it. Replays of one seed and one stretch can stand side by side."""
    return f"{steps.start}-{steps[-1]}-{steps.step}"


def replay_elements(replays: Mapping[Clip, Replay], rest: int) -> str:
    """The HTML that holds replays and their roads, in a page with `rest` bytes of other things.

    The first get room first. It has only numbers and base 64 in it, so nothing needs escaping.
    """
    room = max(MOST_BYTES - rest, LEAST_ROOM)
    squares: dict[str, int] = {}  # with their numbers
    elements = []
    for clip, replay in replays.items():
        unseen = [each for each in replay.road if each not in squares]
        new = {each: number for number, each in enumerate(unseen, len(squares))}
        road = " ".join(str(new[each] if each in new else squares[each]) for each in replay.road)
        place = f'data-row="{clip.row}" data-stretch="{stretch_name(clip.steps)}"'
        text = _element(f'{place} data-road="{road}"', replay.packed)
        text += "".join(_element(f'id="road-{number}"', each) for each, number in new.items())
        if len(text) <= room:
            room -= len(text)
            squares |= new
            elements.append(text)
    return "".join(elements)


def _element(attributes: str, packed: str) -> str:
    return f'<script type="text/plain" {attributes}>{packed}</script>\n'
