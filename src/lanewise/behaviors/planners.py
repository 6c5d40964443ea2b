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

_TRACKING_SPEED = 11.0  # m/s


class SearchingBehavior(NamedConfig, BehaviorModel, BuiltIn):
    """Searches anew at each call of `Plan`, in traffic predicted from what can be observed.

    The search is the core's planner of the same name, which takes the fields as its options.
    """

    desired_speed: Speed | None = None  # the speed limit by default
    time_headway: Headway = 0.02  # tuned for success on highway, from seed 1,000,000 on
    horizon: int = Field(10, ge=3, le=20)  # s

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
    """Chains sampled Frenet trajectories, and keeps the `beam_width` best after each second."""

    name = "lattice"
    beam_width: int = Field(48, ge=1, le=1_000)

    def intended_command(self, world: View) -> core.Command | None:
        # The lane tracker would not keep to a path through slow traffic. At speed it does better
        # than a steering angle, which noise and delay upset.
        return super().intended_command(world) if world.ego_state[4] > _TRACKING_SPEED else None


@PLANNERS.add
class Mcts(SearchingBehavior):
    """Monte Carlo tree search over macro actions of a second each."""

    name = "mcts"
    iterations: int = Field(600, ge=1, le=100_000)
