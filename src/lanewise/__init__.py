"""Train driving agents, drive them through Plan(dt, world), and benchmark planners.

The names below are the public interface. Submodules are private.
"""

from lanewise.agents.training import train
from lanewise.behaviors.actions import make_actions
from lanewise.behaviors.learned import LearnedBehavior
from lanewise.behaviors.model import BehaviorModel
from lanewise.benchmark.runner import run_benchmark
from lanewise.envs import register_environments as _register_environments
from lanewise.loading import load_behavior
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.loading import load_map
from lanewise.maps.map import Map
from lanewise.observers.builtin import make_observer
from lanewise.observers.observer import Observer
from lanewise.rendering.video import record_video
from lanewise.scenarios.making import make_scenario
from lanewise.scenarios.scenario import Scenario
from lanewise.world.observed import ObservedWorld
from lanewise.world.outcome import Outcome
from lanewise.world.vehicle import single_track
from lanewise.world.world import World

__all__ = [
    "BehaviorModel",
    "Goal",
    "Lane",
    "LearnedBehavior",
    "Map",
    "ObservedWorld",
    "Observer",
    "Outcome",
    "Scenario",
    "World",
    "load_behavior",
    "load_map",
    "make_actions",
    "make_observer",
    "make_scenario",
    "record_video",
    "run_benchmark",
    "single_track",
    "train",
]

_register_environments()
