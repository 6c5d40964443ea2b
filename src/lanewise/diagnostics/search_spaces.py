"""What `falsify` varies. A point in such a space has a share from 0 to 1 for each dimension."""

import warnings
from collections.abc import Sequence

from lanewise.benchmark.reference_driver import is_avoidable
from lanewise.common.checks import InputError
from lanewise.scenarios.cases import Case, Cases, Span
from lanewise.scenarios.pinning import Pinned, pinnable_count
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene import Scene
from lanewise.scenarios.scene_factory import make_scene
from lanewise.scenarios.scene_set import SceneSet
from lanewise.scenarios.survival import SurvivalGoal


class TrafficSpace:
    """The starts and drivers that one scene draws."""

    def __init__(self, scene: Scene) -> None:
        self.scenario: Scenario = scene
        self._scene, self.size = scene, pinnable_count(scene.layout.traffic)

    def start(self, seed: int, shares: Sequence[float]) -> Pinned | Scene | None:
        return Pinned.of(self._scene.layout.traffic, seed, list(shares))

    def failure(self, start: Pinned | Scene) -> Scene | None:
        """The scenario of a failed episode, unless nobody could have done better."""
        return self._scene.model_copy(update={"pinned": start.to_dict()})


class ParameterSpace:
    """The parameters of a test. A range may take any value between its ends."""

    def __init__(self, scenario: SceneSet, shared: dict[str, object], axes: Cases) -> None:
        self.scenario: Scenario = scenario
        self._shared, self._axes, self.size = shared, axes, len(axes)

    def start(self, _seed: int, shares: Sequence[float]) -> Pinned | Scene | None:
        """It is None where the scenario rules such values out."""
        parts = map(_part_at, self._axes, shares)
        case = {name: value for part in parts for name, value in part.items()}
        try:
            with warnings.catch_warnings(action="ignore"):  # the set has given them
                return make_scene(self._shared, None, {"parameters": case, "dt": self.scenario.dt})
        except InputError:
            return None

    def failure(self, start: Pinned | Scene) -> Scene | None:
        assert isinstance(start, Scene)
        is_test = isinstance(start.goal, SurvivalGoal)
        return None if is_test and not is_avoidable(start.world()) else start


def space_of(scenario: Scenario, seed: int) -> TrafficSpace | ParameterSpace:
    if isinstance(scenario, SceneSet):
        if grid := scenario.grid():
            return ParameterSpace(scenario, *grid)
        raise InputError(
            "falsify searches one scene, not a set: name one of the set's files, such as "
            f"{scenario.scene_for(0).scene_label}. A benchmark of the set shows in which scenes a "
            "behavior fails"
        )
    space = TrafficSpace(scenario.scene_for(seed))
    if not space.size:
        raise InputError("the scenario draws no starts or drivers, so there is nothing to search")
    return space


def _part_at(axis: Sequence[Case], share: float) -> Case:
    if not isinstance(axis, Span):
        return axis[min(int(share * len(axis)), len(axis) - 1)]
    [(name, low)], [high] = axis[0].items(), axis[-1].values()
    return {name: float(f"{float(low) + share * (float(high) - float(low)):.4g}")}
