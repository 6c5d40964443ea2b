"""Train driving agents, drive them through Plan(dt, world), and benchmark planners.

The names below are the public interface. Submodules are private.
"""

from lanewise.behaviors.actions import make_actions
from lanewise.behaviors.counterfactual import counterfactual_risk
from lanewise.behaviors.learned import LearnedBehavior
from lanewise.behaviors.model import BehaviorModel
from lanewise.behaviors.own_actions import Actions, Command
from lanewise.behaviors.shield import Shield
from lanewise.benchmark.comparison.compare import compare_benchmarks
from lanewise.benchmark.runner import run_benchmark
from lanewise.common.version import VERSION as _VERSION
from lanewise.diagnostics.check import check_behavior
from lanewise.diagnostics.falsify import falsify
from lanewise.envs import register_environments as _register_environments
from lanewise.envs.pettingzoo import make_parallel_env
from lanewise.envs.sb3 import make_sb3_env
from lanewise.hosts.highway_env import HighwayEnvHost
from lanewise.hosts.host import Host
from lanewise.hosts.host_scenario import HostScenario
from lanewise.hosts.sumo import SumoHost
from lanewise.loading import load_behavior
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.loading import load_map
from lanewise.maps.map import Map
from lanewise.maps.signals import Crosswalk, StopLine, TrafficLight
from lanewise.observers.making import make_observer
from lanewise.observers.observer import Observer
from lanewise.policies.agent_file import load_policy
from lanewise.policies.onnx_export import export_onnx
from lanewise.rendering.video import record_video
from lanewise.sb3.behavior import behavior_from_sb3
from lanewise.scenarios.making import make_scenario
from lanewise.scenarios.scenario import Scenario
from lanewise.training.record import record_demonstrations
from lanewise.training.save_agent import save_agent
from lanewise.training.train import train
from lanewise.world.outcome import Outcome
from lanewise.world.vehicle import single_track
from lanewise.world.world import ObservedWorld, World

__version__ = _VERSION
__all__ = [
    "Actions",
    "BehaviorModel",
    "Command",
    "Crosswalk",
    "Goal",
    "HighwayEnvHost",
    "Host",
    "HostScenario",
    "Lane",
    "LearnedBehavior",
    "Map",
    "ObservedWorld",
    "Observer",
    "Outcome",
    "Scenario",
    "Shield",
    "StopLine",
    "SumoHost",
    "TrafficLight",
    "World",
    "behavior_from_sb3",
    "check_behavior",
    "compare_benchmarks",
    "counterfactual_risk",
    "export_onnx",
    "falsify",
    "load_behavior",
    "load_map",
    "load_policy",
    "make_actions",
    "make_observer",
    "make_parallel_env",
    "make_sb3_env",
    "make_scenario",
    "record_demonstrations",
    "record_video",
    "run_benchmark",
    "save_agent",
    "single_track",
    "train",
]

_register_environments()
