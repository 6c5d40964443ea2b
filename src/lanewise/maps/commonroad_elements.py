"""What the elements of a CommonRoad file have in common: references, points and lists of words."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import child_number


def references(
    element: Element, tag: str, known: Mapping[str, Element], omissions: Omissions
) -> Iterator[str]:
    """The ids that the children with this tag refer to, as far as the file has them."""
    for each in element.findall(tag):
        if (id := each.get("ref", "").strip()) in known:
            yield id
        else:
            owner = f"{element.tag} {element.get('id', '')}".strip()
            omissions.add("references to what the file lacks", f"{owner}: <{each.tag}> {id}")


def read_points(element: Element, fewest: int) -> Floats:
    """(n, 3): its <point> children."""
    points = [
        (child_number(each, "x"), child_number(each, "y"), child_number(each, "z", "0"))
        for each in element.findall("point")
    ]
    if len(points) < fewest:
        raise InputError(f"<{element.tag}> needs at least {fewest} <point> elements")
    return np.array(points)


def words(element: Element, tag: str) -> set[str]:
    return {word for each in element.findall(tag) if (word := (each.text or "").strip())}
