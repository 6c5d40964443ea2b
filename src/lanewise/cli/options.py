"""The options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from lanewise.loading import BEHAVIORS
from lanewise.policies.agent_file import PRETRAINED
from lanewise.scenarios.builtin.names import SCENARIOS

SCENARIO_HELP = f"{', '.join(SCENARIOS)}, a map, recording or scenario file, or a folder of them."
BEHAVIOR_HELP = (
    f"{', '.join([*BEHAVIORS, *PRETRAINED])}, a plug-in, an agent file, or module:Class; "
    "with parameters as in 'idm(minimum_gap=3)'."
)
OBSERVER_HELP = (
    "scene, frenet, nearest, graph, lidar, grid, JSON, or module:Class; several as in grid,frenet."
)

ScenarioName = Annotated[str, Argument(help=SCENARIO_HELP)]
Scenarios = Annotated[list[str] | None, Option(help=f"{SCENARIO_HELP} May be repeated.")]
Fields = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a field of the scenario, such as lanes=3."),
]
AgentObserver = Annotated[
    str | None, Option(help="module:Class of the Python observer that an agent was trained with.")
]
Cvar = Annotated[
    float | None,
    Option(help="Let distributional agents count only this share of their returns, the worst."),
]
BehaviorName = Annotated[str, Argument(help=BEHAVIOR_HELP)]
EpisodeSeed = Annotated[int, Option(help="Of the episode.")]
Workers = Annotated[int, Option(help="Processes to drive in; 0 for this one, as for a debugger.")]
Timeout = Annotated[float, Option(help="Seconds that one call of Plan may take.")]
PresetName = Annotated[
    str | None,
    Option(
        help="The observer, actions and reward together: clean or classic.  [default: clean for "
        "town, motorway and hazards, and else classic]"
    ),
]
