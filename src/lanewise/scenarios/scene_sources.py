"""The scenes of a set, listed and labelled without reading their maps and recordings."""

import collections
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pydantic_core

from lanewise.common.checks import InputError
from lanewise.common.config import Config
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import naming
from lanewise.fileio.unpacking import plain_suffix
from lanewise.policies.agent_file import agent_path
from lanewise.recordings.track_pairs import track_pair
from lanewise.scenarios import families
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.scenarios.files import (
    DOCUMENT_SUFFIXES,
    OPENSCENARIO,
    OPENSCENARIO_SUFFIX,
    SET,
    fields_of_file,
    paths_in,
    with_paths,
)
from lanewise.scenarios.folders import scene_files
from lanewise.scenarios.openscenario.scene import OpenScenario
from lanewise.scenarios.ranges import drawn_fields, ranges_in
from lanewise.scenarios.scene import Scene
from lanewise.scenarios.scene_factory import fields_of, make_scene, merged_fields

MOST_SCENES = 1_000_000
_DEEPEST_NESTING = 16  # sets within sets

Fields = Mapping[str, Any]
Member = str | Fields  # of a set: a built-in scenario's name, an absolute path, or plain fields


class SceneSource(NamedTuple):
    """What one scene is made from."""

    label: str
    file: Path | None
    fields: Fields | None  # its own; None for a map or a recording, whose content tells them
    changes: Fields  # those that the set gives

    def make(self, **timing: float) -> Scene:
        fields = self.fields
        if fields is None:
            assert self.file is not None
            fields = fields_of_file(self.file)
        scene = make_scene(fields, self.file, {**self.changes, **timing})
        scene.set_scene_label(self.label)
        return scene

    def files(self) -> list[Path]:
        """All that making the scene reads, with its own file first."""
        # Of the paths among the fields, only an agent's can be a folder.
        fields = merged_fields(self.fields or {}, self.changes)
        named = [*map(agent_path, paths_in(fields))]
        if fields.get("name") == OPENSCENARIO:  # whose file names further ones
            named = OpenScenario(
                **{k: v for k, v in fields.items() if k not in ("name", "cases")}
            ).files()
        return [self.file, *named] if self.file else named


def plain_members(scenes: object) -> tuple[Member, ...]:
    """A set's field `scenes` as JSON can hold it, and meaning the same from any folder."""
    if isinstance(scenes, str | os.PathLike):
        scenes = [scenes]
    if not isinstance(scenes, list | tuple) or not scenes:
        raise InputError(f"a set needs a folder or a list of one scene or more, not {scenes!r:.80}")
    members: list[Member] = []
    for each in scenes:
        if isinstance(each, str) and each in SCENARIOS:
            members.append(each)
        elif isinstance(each, str | os.PathLike) and os.path.exists(each):  # noqa: PTH110 (to Path, an empty text is the current folder)
            members.append(_absolute(each))
        else:
            fields, _ = fields_of(each)
            if "scenes" in fields:
                fields["scenes"] = list(plain_members(fields["scenes"]))
            members.append(plain_fields(fields))
    return tuple(members)


def plain_fields(fields: Fields) -> dict[str, Any]:
    """Fields as JSON can hold them, and with absolute paths."""
    plain = {key: _plain(key, value) for key, value in fields.items()}
    return with_paths(plain, _absolute)


def list_scenes(members: Sequence[Member], changes: Fields) -> list[SceneSource]:
    sources = []
    for source in _expanded(members, changes, depth=0):
        sources.append(source)
        if len(sources) > MOST_SCENES:
            raise InputError(f"a set may have at most {MOST_SCENES:,} scenes")
    return _with_unique_labels(_one_for_each_pair(sources))


def label_of(member: Member) -> str:
    if isinstance(member, str):
        return Path(member).name or member
    files = paths_in({key: member.get(key) for key in ("file", "map")})
    return files[0].name if files else str(member.get("name"))


def _absolute(path: PathLike) -> str:
    """A link to a file keeps its own name, since that is the label of its scene."""
    path = Path(path)
    return str(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


def _plain(key: str, value: Any) -> Any:
    def fallback(unknown: Any) -> Any:
        return os.fspath(unknown) if isinstance(unknown, os.PathLike) else unknown.tolist()

    if isinstance(value, Config):
        return value.to_dict()
    try:
        return pydantic_core.to_jsonable_python(value, fallback=fallback)
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"{key}: no field takes {value!r:.80}") from None


def _expanded(members: Sequence[Member], changes: Fields, depth: int) -> Iterator[SceneSource]:
    if depth > _DEEPEST_NESTING:
        raise InputError(
            f"sets lie over {_DEEPEST_NESTING} deep in each other. Does one name itself?"
        )
    for member in members:
        if not isinstance(member, str) or member in SCENARIOS:
            yield from _of_fields(label_of(member), None, fields_of(member)[0], changes, depth)
            continue
        path = Path(member)
        for file in scene_files(path, "map" in changes) if path.is_dir() else [path]:
            is_document = plain_suffix(file) in (*DOCUMENT_SUFFIXES, OPENSCENARIO_SUFFIX)
            if is_document or track_pair(file) or ranges_in({**changes, "name": "map"}):
                fields = fields_of_file(file)
                with naming(file):
                    fields = plain_fields(fields)
                yield from _of_fields(file.name, file, fields, changes, depth)
            else:
                yield SceneSource(file.name, file, None, changes)


def _of_fields(
    label: str, file: Path | None, fields: Fields, changes: Fields, depth: int
) -> Iterator[SceneSource]:
    if fields.get("name") == SET:
        own = {key: value for key, value in fields.items() if key not in ("name", "scenes")}
        members = plain_members(fields.get("scenes"))
        yield from _expanded(members, merged_fields(own, changes), depth + 1)
    elif ranges_in(merged := merged_fields(fields, changes)):
        with naming(label):
            variants = drawn_fields(merged)
        for drawn in variants:
            values = ", ".join(f"{key}={value:g}" for key, value in drawn.items())
            yield from _of_fields(f"{label} [{values}]", file, merged | drawn, {}, depth)
    elif families.is_family(merged):
        shared, cases = families.cases_of(label, merged)
        for own_label, case in cases.items():
            yield SceneSource(own_label, file, shared, {"parameters": case})
    else:
        yield SceneSource(label, file, fields, changes)


def _one_for_each_pair(sources: Sequence[SceneSource]) -> list[SceneSource]:
    """Without the files of pedestrians whose vehicles' files are scenes."""
    files = {source.file for source in sources if source.file}
    pairs = filter(None, map(track_pair, files))
    joined = {pedestrians for vehicles, pedestrians in pairs if vehicles in files}
    return [source for source in sources if source.file not in joined]


def _with_unique_labels(sources: Sequence[SceneSource]) -> list[SceneSource]:
    """Files of one name get as much of their paths as tells them apart, and the rest a number."""
    namesakes = collections.defaultdict(set)
    for source in sources:
        if source.file:
            namesakes[source.label].add(source.file)
    roots = {name: os.path.commonpath([*all]) for name, all in namesakes.items() if len(all) > 1}
    uses: collections.Counter[str] = collections.Counter()
    labelled = []
    for source in sources:
        name = source.label
        if source.file and name in roots:
            name = source.file.relative_to(roots[name]).as_posix()
        label = name
        while uses[label]:
            uses[name] += 1
            label = f"{name} #{uses[name]}"
        uses[label] += 1
        labelled.append(source._replace(label=label))
    return labelled
