"""Reading XML, with errors that name the element."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from lanewise.common.checks import InputError
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import LARGEST_NUMBER, check_file, parse_integer, parse_number


def peek_root(path: PathLike) -> str:
    """The root element's name. Entities can only be declared before it, and are refused."""
    check_file(path)
    names: list[str] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, _: names.append(name)
    parser.EntityDeclHandler = _refuse_entity
    with Path(path).open("rb") as file, _well_formed(path):
        size = 512
        while not names:
            chunk = file.read(size)
            parser.Parse(chunk, not chunk)
            size *= 2
    return names[0].rpartition(":")[2]


def parse_xml(path: PathLike) -> Element:
    """The root element, with the namespaces taken off all tags."""
    peek_root(path)
    with _well_formed(path):
        root = ElementTree.parse(path).getroot()
    if "}" in root.tag:
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
    return root


def child(element: Element, tag: str) -> Element:
    found = element.find(tag)
    if found is None:
        raise InputError(f"<{element.tag}> has no <{tag}>")
    return found


def attribute(element: Element, name: str) -> str:
    text = element.get(name)
    if text is None:
        raise InputError(f"<{element.tag}> {name} is missing")
    return text.strip()


def number(element: Element, name: str, default: str | None = None) -> float:
    """An attribute's value."""
    return parse_number(element.get(name, default), f"<{element.tag}> {name}")


def integer(element: Element, name: str) -> int:
    """An attribute's value."""
    return parse_integer(element.get(name), f"<{element.tag}> {name}")


def child_number(element: Element, tag: str, default: str | None = None) -> float:
    """The text of a child."""
    text = element.findtext(tag, default)
    try:  # Files hold thousands of numbers, so the words for an error are put together only then.
        if text is not None and abs(value := float(text)) <= LARGEST_NUMBER:
            return value
    except ValueError:
        pass
    return parse_number(text, f"<{tag}> of <{element.tag}>")


def _refuse_entity(name: str, *_: object) -> NoReturn:
    raise InputError(f"<!ENTITY {name}>: entity declarations are not allowed")


@contextlib.contextmanager
def _well_formed(path: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (expat.ExpatError, ElementTree.ParseError) as error:
        raise InputError(f"not well-formed XML{_open_elements(path)}: {error}") from None
    except (LookupError, ValueError) as error:
        raise InputError(f"the XML declaration's encoding cannot be read: {error}") from None


def _open_elements(path: PathLike) -> str:
    """Where parsing stops: the innermost element, and the outermost that has an id."""
    stack: list[tuple[str, str | None]] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, values: stack.append((name, values.get("id")))
    parser.EndElementHandler = lambda _: stack.pop()
    with Path(path).open("rb") as file, contextlib.suppress(expat.ExpatError):
        parser.ParseFile(file)
    owner = next((f" of {name} {id}" for name, id in stack if id is not None), "")
    return f" in <{stack[-1][0]}>{owner}" if stack else ""
