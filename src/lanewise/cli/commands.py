"""The subcommands."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from typer import Argument, Option

from lanewise.agents import training
from lanewise.agents.agent_file import AGENT_FILE_NAME
from lanewise.benchmark.runner import run_benchmark
from lanewise.cli import parsing, showing
from lanewise.loading import BEHAVIORS
from lanewise.rendering.page import save_overview
from lanewise.rendering.video import record_video
from lanewise.scenarios.builtin import SCENARIOS
from lanewise.scenarios.making import make_scenario
from lanewise.world.outcome import Outcome

app = typer.Typer(
    help="Train driving agents, draw their roads, watch them drive, and benchmark planners.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

SCENARIO_HELP = f"{', '.join(SCENARIOS)}, or a map, recording or scenario file."
BEHAVIOR_HELP = f"{', '.join(BEHAVIORS)}, an agent file, or module:Class."
ScenarioName = Annotated[str, Argument(help=SCENARIO_HELP)]
Fields = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a field of the scenario, such as lanes=3."),
]
AgentObserver = Annotated[
    str | None, Option(help="module:Class of the Python observer that an agent was trained with.")
]


@app.command()
def train(
    scenario: Annotated[list[str], Argument(help=f"{SCENARIO_HELP} Several are mixed.")],
    out: Annotated[Path, Option(help=f"The folder for {AGENT_FILE_NAME} and TensorBoard's logs.")],
    algo: Annotated[str, Option(help="ppo, or JSON with its name and settings.")] = "ppo",
    actions: Annotated[str, Option(help="macro, continuous, primitives, or JSON.")] = "macro",
    observer: Annotated[
        str, Option(help="frenet, nearest, graph, lidar, JSON, or module:Class.")
    ] = "frenet",
    reward: Annotated[
        list[str] | None,
        Option(metavar="TERM=VALUE", help="A term's weight, or module:function for a new term."),
    ] = None,
    steps: Annotated[int | None, Option(help="Train for this many steps.")] = None,
    seconds: Annotated[float | None, Option(help="Train for this long.  [default: 60]")] = None,
    seed: Annotated[int, Option(help="Of the network and of the training episodes.")] = 0,
    device: Annotated[str, Option(help="torch's device for the networks.")] = "cpu",
    fields: Fields = None,
) -> None:
    """Train an agent, and evaluate it on unseen episodes."""
    result = training.train(
        [make_scenario(each, **parsing.assignments(fields)) for each in scenario],
        out,
        algo=parsing.choice(algo),
        actions=parsing.choice(actions),
        observer=parsing.observer(observer),
        reward=parsing.reward(reward),
        steps=steps,
        seconds=seconds,
        seed=seed,
        device=device,
    )
    rates = ", ".join(f"{result[f'{each}_rate']:.1%} {each}" for each in Outcome)
    print(f"Trained for {result['steps']:,} steps in {result['seconds']:.0f} s.")
    print(f"On {result['episodes']:,.0f} unseen episodes: {rates}.")
    print(f"Wrote {out / AGENT_FILE_NAME}")


@app.command()
def drive(
    scenario: ScenarioName,
    behavior: Annotated[str, Option(help=BEHAVIOR_HELP)],
    video: Annotated[Path, Option(help="The .gif or .mp4 file to write.")],
    seed: Annotated[int, Option(help="Of the episode.")] = 0,
    observer: AgentObserver = None,
    fields: Fields = None,
) -> None:
    """Film one episode from above, at real speed."""
    made = make_scenario(scenario, **parsing.assignments(fields))
    world = made.world(seed)
    world.set_behavior(world.ego_id, parsing.behavior(behavior, observer))
    record_video(world, video, made.dt)
    print(f"Outcome: {world.outcome} after {world.time:g} s. Wrote {video}")


@app.command()
def show(
    scenario: ScenarioName,
    out: Annotated[
        Path | None, Option(help="The .png file to write.  [default: the scenario's name, here]")
    ] = None,
    seed: Annotated[int, Option(help="Of the episode.")] = 0,
    lane_ids: Annotated[bool, Option("--lane-ids", help="Write each lane's id on it.")] = False,
    fields: Fields = None,
) -> None:
    """Draw the whole map, with the start of one episode."""
    overview, note = showing.overview_of(scenario, parsing.assignments(fields), seed)
    out, title = out or Path(f"{Path(scenario).stem}.png"), Path(scenario).name
    save_overview(overview, out, title if note else f"{title}, seed {seed}", lane_ids)
    if note:
        print("note:", note, file=sys.stderr)
    print(f"{showing.summary_of(overview)}. Wrote {out}")


@app.command()
def benchmark(
    scenario: Annotated[list[str], Option(help=f"{SCENARIO_HELP} May be repeated.")],
    behavior: Annotated[list[str], Option(help=f"{BEHAVIOR_HELP} May be repeated.")],
    out: Annotated[Path, Option(help="The folder for episodes.csv and summary.json.")],
    episodes: Annotated[int, Option(help="For each scenario and behavior.")] = 100,
    seed: Annotated[int, Option(help="Of the first episode; the others count up from it.")] = 0,
    observer: AgentObserver = None,
    fields: Fields = None,
) -> None:
    """Drive the same episodes with each behavior, and compare the outcomes."""
    rows = run_benchmark(
        {name: make_scenario(name, **parsing.assignments(fields)) for name in scenario},
        {name: parsing.behavior(name, observer) for name in behavior},
        out,
        episodes=episodes,
        seed=seed,
    )
    for name in dict.fromkeys(scenario):
        Console().print(_table(name, [row for row in rows if row["scenario"] == name]))
    print(f"Wrote {out / 'episodes.csv'} and {out / 'summary.json'}")


def _table(scenario: str, rows: Sequence[Mapping[str, Any]]) -> Table:
    figures = [Column(name, justify="right", no_wrap=True) for name in (*Outcome, "m/s")]
    title = Text(f"{scenario}, {rows[0]['episodes']:,} episodes")
    table = Table(Column("behavior", overflow="fold"), *figures, title=title, box=box.SIMPLE_HEAD)
    for row in rows:
        rates = (f"{row[f'{each}_rate']:.1%}" for each in Outcome)
        table.add_row(Text(row["behavior"]), *rates, f"{row['mean_speed']:.1f}")
    return table
