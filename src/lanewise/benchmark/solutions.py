"""CommonRoad's solution files, for the planning problems that a benchmark's behaviors solved."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.trajectories import ego_states
from lanewise.common.checks import Floats
from lanewise.fileio.files import replacing
from lanewise.fileio.outputs import claim_file, has_mark
from lanewise.scenarios.recorded import RecordedScenario
from lanewise.scenarios.targets import PROBLEM_CAR, TargetGoal, centres_of
from lanewise.world.outcome import Outcome

FOLDER = "solutions"
_MARK = "Written by lanewise"
_MODEL = "KS2:SM1"  # the kinematic single-track model of vehicle type 2, and a cost function
_TAGS = ("x", "y", "steeringAngle", "velocity", "orientation")


def write_solutions(folder: Path, job: Job, journal: Journal) -> None:
    """A folder for each behavior, with a file for each problem. An earlier run's files go."""
    for stale in (folder / FOLDER).glob("*/*.xml"):
        if has_mark(stale, _MARK.encode()):
            stale.unlink()
    folders, written = _folder_names(job.behaviors), set()
    for scenario, behavior, seed, _, packed in journal.trajectories():
        episode = journal.find(scenario, behavior, seed)
        if not (
            episode and episode.outcome == Outcome.SUCCESS and job.poses_problem(scenario, seed)
        ):
            continue
        scene = job.scene(scenario, seed)
        assert isinstance(scene, RecordedScenario)
        goal = scene.world(seed).goal
        assert isinstance(goal, TargetGoal)
        several = f"-{goal.problem.id}" * (len(scene.recording.problems) > 1)
        name = _file_name(scene.file.name.partition(".x")[0] + several)
        path = folder / FOLDER / folders[behavior] / f"{name}.xml"
        if path not in written:
            written.add(path)
            claim_file(path, "a solution file", _MARK.encode())
            with replacing(path) as temporary:
                root = _solution(scene, goal, ego_states(packed))
                ElementTree.ElementTree(root).write(temporary, "utf-8", xml_declaration=True)


def _solution(scene: RecordedScenario, goal: TargetGoal, driven: Floats) -> ElementTree.Element:
    dt = scene.recording.dt
    states = _at_steps(driven, dt)
    states = states[: goal.steps_to_reach(states) + 1]
    turns, ways = np.gradient(states[:, 3]), np.gradient(states[:, 0]) * states[:, 4]
    steering = np.arctan(PROBLEM_CAR.wheelbase * turns / np.maximum(ways, 0.01)).clip(-1, 1)
    # The checker compares the first orientation with the problem's as a plain number.
    headings = states[:, 3] + goal.problem.start[3] - states[0, 3]
    rows = np.column_stack([centres_of(states), steering, states[:, 4], headings])

    root = ElementTree.Element(
        "CommonRoadSolution", benchmark_id=f"{_MODEL}:{scene.recording.title}"
    )
    root.append(ElementTree.Comment(f" {_MARK} "))
    trajectory = ElementTree.SubElement(root, "ksTrajectory", planningProblem=str(goal.problem.id))
    for step, row in enumerate(rows.tolist(), round(goal.problem.start[0] / dt)):
        state = ElementTree.SubElement(trajectory, "ksState")
        for tag, value in (
            *zip(_TAGS, (f"{each:.6f}" for each in row), strict=True),
            ("time", step),
        ):
            ElementTree.SubElement(state, tag).text = str(value)
    ElementTree.indent(root)
    return root


def _at_steps(states: Floats, dt: float) -> Floats:
    """At the file's own steps, which in a set of scenes may be shorter than the episode's."""
    from scipy.interpolate import CubicHermiteSpline

    known, headings = states[:, 0], np.unwrap(states[:, 3])
    times = dt * np.arange(max(int(known[-1] / dt + 1e-6), 1) + 1)
    velocities = states[:, 4:] * np.column_stack([np.cos(headings), np.sin(headings)])
    points = CubicHermiteSpline(known, states[:, 1:3], velocities)(times)
    return np.column_stack(
        [times, points, *(np.interp(times, known, v) for v in (headings, states[:, 4]))]
    )


def _file_name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9_=.-]+", "_", label).strip("_.")[-100:] or "unnamed"


def _folder_names(behaviors: Iterable[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for label in behaviors:
        name = _file_name(label)
        while name.lower() in map(str.lower, names.values()):
            name += "_"
        names[label] = name
    return names
