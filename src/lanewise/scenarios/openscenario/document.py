"""An OpenSCENARIO file's elements, with its parameters filled in and its catalogs looked up."""

import collections
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError, check_known
from lanewise.fileio.cache import file_digest
from lanewise.fileio.reading import check_file, naming, parse_number
from lanewise.fileio.unpacking import plain_suffix
from lanewise.fileio.xml import attribute, parse_xml
from lanewise.scenarios.expressions import substituted

Meaning = TypeVar("Meaning")
Scope = collections.ChainMap[str, str]

SUFFIX = ".xosc"
LARGEST_FILE = 20_000_000  # bytes
MOST_CATALOG_FILES = 1000
MOST_VISITS = 2_000_000  # of elements, which catalogs can multiply
_DEEPEST = 64  # elements within each other, through catalogs too

RULES: dict[str, Callable[[Any, Any], bool]] = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "equalTo": operator.eq,
    "notEqualTo": operator.ne,
    "greaterOrEqual": operator.ge,
    "greaterThan": operator.gt,
}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def read_root(path: Path) -> Element:
    """A variation's cases all read the same files, so the latest are kept."""
    check_file(path, LARGEST_FILE)
    return _parsed(path, file_digest(path))


@functools.lru_cache(maxsize=64)
def _parsed(path: Path, _digest: str) -> Element:
    root = parse_xml(path)
    if root.tag != "OpenSCENARIO":
        raise InputError(f"the root element is <{root.tag}>, not <OpenSCENARIO>")
    header = root.find("FileHeader")
    if header is not None and header.get("revMajor", "1").strip() != "1":
        raise InputError(f"<FileHeader> revMajor must be 1, not {header.get('revMajor')!r:.20}")
    return root


def path_from(file: Path, written: str) -> Path:
    """Paths count from the file that names them, and may be written as on Windows."""
    return file.parent / written.strip().replace("\\", "/")


def compare(left: str, rule: Callable[[Any, Any], bool], right: str) -> bool:
    """As numbers if both are numbers, and else as text."""
    try:
        return rule(float(left), float(right))
    except ValueError:
        return rule(left, right)


class BrokenConstraint(InputError):
    """A parameter has a value that its file rules out."""


class Document:
    def __init__(self, path: Path, values: Mapping[str, str]) -> None:
        """`values` take the place of those that the file gives its parameters."""
        self.path, self.visits = path, 0
        self.root = Node(read_root(path), Scope(), self, 0, values)

    def entry(self, catalog: str, name: str) -> Element:
        check_known("catalog", catalog, self._catalogs)
        check_known(f"entry of the catalog {catalog!r}", name, self._catalogs[catalog])
        return self._catalogs[catalog][name]

    def catalog_files(self) -> list[Path]:
        files: dict[Path, None] = {}
        for directory in self.root.all("CatalogLocations/*/Directory"):
            folder = path_from(self.path, directory.text("path"))
            files |= dict.fromkeys(f for f in sorted(folder.glob("*")) if plain_suffix(f) == SUFFIX)
        if len(files) > MOST_CATALOG_FILES:
            raise InputError(f"its catalogs may have at most {MOST_CATALOG_FILES:,} files")
        return list(files)

    @functools.cached_property
    def _catalogs(self) -> dict[str, dict[str, Element]]:
        catalogs: dict[str, dict[str, Element]] = {}
        for file in self.catalog_files():
            with naming(file):
                for catalog in read_root(file).findall("Catalog"):
                    entries = {attribute(each, "name"): each for each in catalog}
                    catalogs.setdefault(attribute(catalog, "name"), {}).update(entries)
                    catalogs.setdefault(file.name.partition(".")[0], entries)  # as esmini has it
        return catalogs


class Node:
    """An element with the parameters that hold in it. A reference stands for its entry."""

    def __init__(
        self,
        element: Element,
        scope: Scope,
        document: Document,
        depth: int,
        values: Mapping[str, str] | None = None,
    ) -> None:
        self.element, self.scope, self.document, self._depth = element, scope, document, depth
        document.visits += 1
        if depth > _DEEPEST or document.visits > MOST_VISITS:
            raise InputError(
                f"its elements lie over {_DEEPEST} deep, or its catalogs make over "
                f"{MOST_VISITS:,} of them. Does an entry refer to itself?"
            )
        if values or element.find("ParameterDeclarations") is not None:
            self._declare(values or {})

    @property
    def tag(self) -> str:
        return self.element.tag

    def __iter__(self) -> Iterator[Self]:
        return (self._node_of(each) for each in self.element if each.tag != "ParameterDeclarations")

    def all(self, path: str) -> list[Self]:
        """The elements at a path of tags, of which any may be `*`."""
        nodes = [self]
        for tag in path.split("/"):
            nodes = [each for node in nodes for each in node._children(tag)]  # noqa: SLF001
        return nodes

    def find(self, path: str) -> Self | None:
        return next(iter(self.all(path)), None)

    def child(self, path: str = "*") -> Self:
        """By default, the one element that it holds."""
        if (found := self.find(path)) is None:
            raise InputError(f"<{self.tag}> " + ("is empty" if path == "*" else f"has no <{path}>"))
        return found

    def has(self, name: str) -> bool:
        return name in self.element.attrib

    def text(self, name: str, default: str | None = None) -> str:
        if default is not None and not self.has(name):
            return default
        written = attribute(self.element, name)
        with naming(f"<{self.tag}> {name}"):
            return substituted(written, self.parameter)

    def number(self, name: str, default: float | None = None, within: float = 1e9) -> float:
        if default is not None and not self.has(name):
            return default
        return parse_number(self.text(name), f"<{self.tag}> {name}", within)

    def integer(self, name: str, default: int | None = None) -> int:
        if (value := self.number(name, default)) != int(value):
            raise InputError(f"<{self.tag}> {name} must be a whole number, not {value:g}")
        return int(value)

    def flag(self, name: str, default: bool | None = None) -> bool:
        return self.choice(name, _BOOLEANS, None if default is None else str(default).lower())

    def choice(
        self, name: str, known: Mapping[str, Meaning], default: str | None = None
    ) -> Meaning:
        word = self.text(name, default)
        by_lower = {key.lower(): meaning for key, meaning in known.items()}
        if word.lower() not in by_lower:
            check_known(f"<{self.tag}> {name}", word, known)
        return by_lower[word.lower()]

    def parameter(self, name: str) -> str:
        check_known("parameter", name, self.scope)
        return self.scope[name]

    def unplayable(self, detail: str = "") -> InputError:
        return InputError(f"<{self.tag}> {detail}{' ' * bool(detail)}cannot be played")

    def _children(self, tag: str) -> Iterator[Self]:
        for each in self.element:
            if each.tag != "ParameterDeclarations" and tag in ("*", each.tag):
                yield self._node_of(each)
            elif each.tag == "CatalogReference" and (entry := self._node_of(each)).tag == tag:
                yield entry

    def _node_of(self, element: Element) -> Self:
        node = type(self)(element, self.scope, self.document, self._depth + 1)
        if element.tag != "CatalogReference":
            return node
        values = {
            attribute(each.element, "parameterRef").removeprefix("$"): each.text("value")
            for each in node.all("ParameterAssignments/ParameterAssignment")
        }
        entry = self.document.entry(node.text("catalogName"), node.text("entryName"))
        return type(self)(entry, self.scope, self.document, self._depth + 1, values)

    def _declare(self, values: Mapping[str, str]) -> None:
        self.scope = self.scope.new_child()
        declarations = {
            attribute(each, "name").removeprefix("$"): self._node_of(each)
            for each in self.element.findall("ParameterDeclarations/ParameterDeclaration")
        }
        if self._depth == 0:
            for name in values:
                check_known("parameter", name, declarations)
        self.scope.update(values)
        for name, each in declarations.items():
            with naming(f"parameter {name}"):
                is_given = name in values
                text = values[name] if is_given else attribute(each.element, "value")
                is_final = is_given and self._depth > 0  # a catalog's reference has worked it out
                self.scope[name] = text if is_final else substituted(text, self.parameter)
        for name, each in declarations.items():
            _check_constraints(name, self.scope[name], each)


def _check_constraints(name: str, value: str, declaration: Node) -> None:
    groups = [each.all("ValueConstraint") for each in declaration.all("ConstraintGroup")]

    def holds(constraint: Node) -> bool:
        return compare(value, constraint.choice("rule", RULES), constraint.text("value"))

    if groups and not any(all(map(holds, group)) for group in groups):
        words = (" and ".join(f"{c.text('rule')} {c.text('value')}" for c in g) for g in groups)
        raise BrokenConstraint(f"parameter {name} must be {', or '.join(words)}, not {value:.40}")
