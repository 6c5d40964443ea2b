"""The planners that search: a Frenet lattice, and a tree of macro actions."""

from pydantic import Field

from lanewise.behaviors.memory import Decision, latest_command, recall
from lanewise.behaviors.model import BehaviorModel
from lanewise.behaviors.rule_based import Headway, Speed
from lanewise.common.checks import Floats, duration_in_seconds
from lanewise.common.config import NamedConfig, Registry
from lanewise.common.native import core
from lanewise.world.plans import BuiltIn
from lanewise.world.view import View
from lanewise.world.world import ObservedWorld


class SearchingBehavior(NamedConfig, BehaviorModel, BuiltIn):
    """Searches within the rules of the road, in traffic predicted from what can be observed.

    The search is the core's planner of the same name, which takes the fields as its options.
    """

    desired_speed: Speed | None = None  # the speed limit by default
    time_headway: Headway = 1.1  # below 0.5 s, it also gives up comfort and courtesy
    horizon: int = Field(8, ge=3, le=20)  # s

    def intended_command(self, world: View) -> core.Command | None:
        return latest_command(self, world)

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        dt = duration_in_seconds("dt", dt)
        decisions, world = recall(self, world)
        last = decisions[-1].memory if decisions else None
        result = core.plan(self.name, world.native, last, dt, self.core_options())
        view = world.native.holding(result.command)
        decisions.append(Decision.of(view, world.time, dt, result.state))
        return result.trajectory


PLANNERS = Registry[SearchingBehavior]()


@PLANNERS.add
class Lattice(SearchingBehavior):
    """Chains motion primitives, and keeps the `beam_width` best after each second."""

    name = "lattice"
    beam_width: int = Field(24, ge=1, le=1_000)


@PLANNERS.add
class Mcts(SearchingBehavior):
    """Monte Carlo tree search over macro actions of a second each."""

    name = "mcts"
    iterations: int = Field(200, ge=1, le=100_000)
