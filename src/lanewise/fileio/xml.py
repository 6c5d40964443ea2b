"""Reading XML, with errors that name the element."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from typing import NoReturn
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from lanewise.common.checks import InputError
from lanewise.fileio.files import PathLike
from lanewise.fileio.foreign import START_SIZE, refuse_foreign_start, refuse_foreign_suffix
from lanewise.fileio.reading import LARGEST_NUMBER, Omissions, parse_integer, parse_number
from lanewise.fileio.unpacking import plain_suffix, read_bytes, read_start

# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_DECLARED = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["'](?!utf-?(?:16|32))([\w.:-]+)""", re.I)


def peek_root(path: PathLike) -> str:
    """The root element's name. Entities can only be declared before it, and are refused."""
    start = read_start(path, START_SIZE)
    refuse_foreign_start(start)
    with _well_formed(path):
        if _decoded(start).read().lstrip()[:1] not in ("<", ""):
            refuse_foreign_suffix(plain_suffix(path))
            raise InputError("it is not XML, as all maps and CommonRoad files are")
        name = _first_name(start, is_all=False) or _first_name(read_bytes(path), is_all=True)
    return name.rpartition(":")[2]


def parse_xml(path: PathLike) -> Element:
    """The root element, with the namespaces taken off all tags."""
    peek_root(path)
    with _well_formed(path):
        parser = ElementTree.XMLParser(encoding="utf-8")  # as which it takes text
        root = ElementTree.parse(_decoded(read_bytes(path)), parser).getroot()
    if "}" in root.tag:
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
    return root


def stream_xml(path: PathLike, *tags: str) -> Iterator[Element]:
    """The root element as it starts, then its children with these tags, each once it is whole.

    The root keeps no children, so a reader needs little memory, and may stop early.
    """
    peek_root(path)
    with _well_formed(path):
        parser = ElementTree.XMLParser(encoding="utf-8")
        events = ElementTree.iterparse(_decoded(read_bytes(path)), ("start", "end"), parser)
        _, root = next(events)
        yield root
        for event, element in events:
            if event == "end" and element.tag in tags:
                yield element
                del root[:]


def xml_text(path: PathLike) -> str:
    """For a search that is not worth parsing the file."""
    with _well_formed(path):
        return _decoded(read_bytes(path)).read()


def by_id(root: Element, omissions: Omissions, *tags: str) -> dict[str, Element]:
    """The children with these tags. Of several with one id, the first counts."""
    elements: dict[str, Element] = {}
    for element in (each for each in root if each.tag in tags):
        if not (id := element.get("id", "").strip()):
            omissions.add("elements without an id", f"<{element.tag}>")
        elif elements.setdefault(id, element) is not element:
            omissions.add("elements that repeat an id", f"{element.tag} {id}")
    return elements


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


def _decoded(data: bytes) -> io.TextIOWrapper:
    """In the encoding that the declaration or the first bytes give. Expat itself knows few."""
    declared = _DECLARED.match(data, endpos=START_SIZE)
    encoding = declared[1].decode() if declared else json.detect_encoding(data)
    # Stray bytes are in names and comments. One in a number still makes that unreadable.
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")


def _first_name(data: bytes, is_all: bool) -> str:
    """That of the first element. It is empty if `data` is only a start, and ends before it."""
    names: list[str] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, _: names.append(name)
    parser.EntityDeclHandler = _refuse_entity
    text, size = _decoded(data), 512
    while not names:
        chunk = text.read(size)
        if not chunk and not is_all:
            return ""
        parser.Parse(chunk, not chunk)
        size *= 2
    return names[0]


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
    with contextlib.suppress(expat.ExpatError, UnicodeError):
        parser.Parse(_decoded(read_bytes(path)).read(), True)
    owner = next((f" of {name} {id}" for name, id in stack if id is not None), "")
    return f" in <{stack[-1][0]}>{owner}" if stack else ""
