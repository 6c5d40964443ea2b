"""How long a scenario's episodes can last, which decides what an evaluation may cost."""

from lanewise.scenarios.recorded import SPARE_TIME, RecordedScenario
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene import Scene

SAMPLED_SCENES = 64  # of a scene set, which may be far too large to go through


def longest_episode(scenario: Scenario, first_seed: int, self_play: bool) -> float:
    """In seconds. For a scene set, it is the longest among the scenes of the first few seeds."""
    seeds = range(first_seed, first_seed + (1 if isinstance(scenario, Scene) else SAMPLED_SCENES))
    return max(_longest_in_scene(scenario.scene_for(seed), self_play) for seed in seeds)


def _longest_in_scene(scene: Scene, self_play: bool) -> float:
    if isinstance(scene, RecordedScenario):
        return min(_longest_in_recording(scene, self_play), scene.time_limit)
    # A player that joins just before the time limit still has its own time.
    return scene.time_limit * (2 if self_play and scene.has_late_players else 1)


def _longest_in_recording(scene: RecordedScenario, self_play: bool) -> float:
    """A recording's `time_limit` only cuts short the times that its file gives."""
    recording = scene.recording
    spans = [each.states[[0, -1], 0].tolist() for each in recording.vehicles if not each.is_static]
    begin = min((first for first, _ in spans), default=0.0)
    # In self-play, the episode also covers the wait for each vehicle to appear.
    drives = [SPARE_TIME * (last - first) + self_play * (first - begin) for first, last in spans]
    problems = [
        max(target.time[1] for target in problem.targets) - problem.start[0]
        for problem in recording.problems
    ]
    only_problems = problems and scene.ego is None and not self_play
    return float(max(problems if only_problems else problems + drives))
