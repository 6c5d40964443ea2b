"""Many scenes as one scenario."""

import functools
import json
import math
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from lanewise.common.checks import InputError
from lanewise.fileio.cache import make_key
from lanewise.fileio.documents import write_document
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import collecting_omissions
from lanewise.maps.map import Map
from lanewise.scenarios import families
from lanewise.scenarios.cases import Cases
from lanewise.scenarios.files import SET, with_paths
from lanewise.scenarios.scenario import FIRST_TRAINING_SEED, FORMAT, Scenario
from lanewise.scenarios.scene import Scene
from lanewise.scenarios.scene_factory import fields_of, merged_fields
from lanewise.scenarios.scene_memory import LoadedScenes
from lanewise.scenarios.scene_sources import (
    SceneSource,
    label_of,
    list_scenes,
    plain_fields,
    plain_members,
)
from lanewise.scenarios.scene_summaries import summarise

_MOST_NAMED = 3  # members in the label of a list
_MOST_SUBSTEPS = 100
_LARGEST_OF_SCENES = ("time_limit", "observation_noise", "action_noise", "action_delay")
_GIVEN_TO_ALL = Scenario.model_fields.keys() - {"dt", "substeps", *_LARGEST_OF_SCENES}


class _Totals(NamedTuple):
    """What opening a set finds out, and what a pickle keeps so that nobody has to again."""

    scenes: int
    slots: int
    seats: int
    labels_digest: str


class SceneSet(Scenario):
    """Scenes that take turns: of n scenes, a seed's episode is in scene number `seed % n`.

    Its `dt` is the longest of its scenes' own. The others take that `dt` too, with more sub-steps,
    so that their vehicles move as they do without the set. Its `time_limit` and its imperfections
    are the largest of its scenes', and each scene keeps its own.
    """

    name = SET

    scenes: tuple[Any, ...]  # built-in scenarios' names, absolute paths, and scenarios' fields
    changes: dict[str, Any]  # the fields that every scene is given

    def __init__(self, /, scenes: object = None, **fields: Any) -> None:
        members, changes = plain_members(scenes), plain_fields(fields)
        sources, loaded = list_scenes(members, changes), LoadedScenes()
        summaries = summarise(sources, _label_of(members), loaded.add)
        slowest = max(summaries, key=lambda each: each.dt)
        if any(scene.dt != slowest.dt for scene in loaded.by_number.values()):
            loaded = LoadedScenes()
        values: dict[str, Any] = {
            **{key: max(getattr(each, key) for each in summaries) for key in _LARGEST_OF_SCENES},
            **{key: changes[key] for key in _GIVEN_TO_ALL if key in changes},
            "scenes": members,
            "changes": changes,
            "dt": slowest.dt,
            "substeps": slowest.substeps,
        }
        super().__init__(**values)
        slots, seats = (max(getattr(each, key) for each in summaries) for key in ("slots", "seats"))
        totals = _Totals(len(sources), slots, seats, _labels_digest(sources))
        vars(self).update(_totals=totals, _sources=sources, _loaded=loaded)
        # A scene whose dt is not the set's has not been tried yet with the set's.
        others = {each.dt: number for number, each in enumerate(summaries) if each.dt != self.dt}
        for number in others.values():
            self.scene_for(number)

    @property
    def map(self) -> Map:
        raise InputError(
            f"{self.label} is a set of scenes, and each has its own map: use world(seed).map"
        )

    @property
    def goal(self) -> None:
        return None

    @property
    def slots(self) -> int:
        return self._totals.slots

    @property
    def seats(self) -> int:
        return self._totals.seats

    @property
    def training_seats(self) -> int:
        return self.scene_for(0).training_seats  # which also caps the others'

    @property
    def defaults_to_clean(self) -> bool:
        scenes = map(self.scene_for, range(self._totals.scenes))
        return all(each.defaults_to_clean for each in scenes)

    @property
    def label(self) -> str:
        return _label_of(self.scenes)

    @functools.cached_property
    def labels(self) -> tuple[str, ...]:
        """Internal: the label of each scene, in their order."""
        return tuple(source.label for source in self._sources)

    @property
    def is_one_scene(self) -> bool:
        return False

    def scene_for(self, seed: int) -> Scene:
        turn, number = divmod(seed, self._totals.scenes)
        scene = self._loaded.by_number.get(number)
        # Its own turns count on, so that a member with many networks meets them all.
        own_seed = seed if seed < FIRST_TRAINING_SEED else FIRST_TRAINING_SEED | turn
        return (self._load(number) if scene is None else scene).scene_for(own_seed)

    @property
    def case_count(self) -> int:
        """Internal: its number of scenes if any has parameters, and else 0."""
        has_cases = any("parameters" in source.changes for source in self._sources)
        return len(self._sources) * has_cases

    def case_for(self, seed: int) -> dict[str, Any]:
        """Internal: the parameters that an episode's scene has been given."""
        return dict(self._sources[seed % self._totals.scenes].changes.get("parameters", {}))

    def grid(self) -> tuple[dict[str, Any], Cases] | None:
        """Internal: if it is the cases of one scenario, their shared fields and their axes."""
        fields = merged_fields(fields_of(self.scenes[0])[0], self.changes)
        is_one = len(self.scenes) == 1 and fields["name"] != SET
        return families.grid_of(fields) if is_one and families.is_family(fields) else None

    def files(self) -> list[Path]:
        return list(dict.fromkeys(file for source in self._sources for file in source.files()))

    def to_dict(self) -> dict[str, Any]:
        fields = {"name": self.name, "scenes": self.scenes, **self.changes}
        copy: dict[str, Any] = json.loads(json.dumps(fields))
        return copy

    def save(self, path: PathLike) -> None:
        path = Path(path)
        if path.suffix.lower() != ".json":
            raise InputError(f"{path}: scenarios are saved as .json")

        def relative(file: str) -> str:
            # With "./" before it, no file can be taken for a built-in name.
            return "./" + Path(os.path.relpath(file, path.resolve().parent)).as_posix()

        write_document(path, FORMAT, with_paths(self.to_dict(), relative))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        return type(self)(**{"scenes": self.scenes, **self.changes, **(update or {})})

    copy = model_copy  # type: ignore[assignment]

    def __getstate__(self) -> dict[Any, Any]:
        state = super().__getstate__()
        return state | {"__dict__": state["__dict__"] | {"_totals": self._totals}}

    def __hash__(self) -> int:
        return hash(self.label)

    @functools.cached_property
    def _totals(self) -> _Totals:
        raise AssertionError("opening and unpickling both set it")

    @functools.cached_property
    def _loaded(self) -> LoadedScenes:
        return LoadedScenes()

    @functools.cached_property
    def _sources(self) -> list[SceneSource]:
        """A set that was pickled lists its folders again."""
        with warnings.catch_warnings(action="ignore"):  # it has warned when it was opened
            sources = list_scenes(self.scenes, self.changes)
        if _labels_digest(sources) != self._totals.labels_digest:
            raise InputError(f"{self.label}: scenes were added or removed while the set was in use")
        return sources

    def _load(self, number: int) -> Scene:
        source = self._sources[number]
        with collecting_omissions():  # the set has warned of them all at once
            scene = source.make()
            if scene.dt != self.dt:
                substeps = math.ceil(round(self.dt / scene.dt * scene.substeps, 6))
                scene = source.make(dt=self.dt, substeps=min(substeps, _MOST_SUBSTEPS))
        if scene.slots > self.slots or scene.seats > self.seats:
            raise InputError(f"{source.label} was given more vehicles while its set was in use")
        self._loaded.add(number, scene)
        return scene


def _label_of(members: tuple[Any, ...]) -> str:
    names = [label_of(each) for each in members[:_MOST_NAMED]]
    if len(members) > _MOST_NAMED:
        names[-1] = f"{len(members) - _MOST_NAMED + 1}-more"
    return "+".join(names)


def _labels_digest(sources: list[SceneSource]) -> str:
    return make_key([source.label for source in sources])
