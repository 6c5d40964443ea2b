"""The command `lanewise drive`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lanewise.benchmark.behavior_spec import BehaviorSpec
from lanewise.cli import parsing
from lanewise.cli.options import (
    BEHAVIOR_HELP,
    AgentObserver,
    Cvar,
    EpisodeSeed,
    Fields,
    ScenarioName,
)
from lanewise.fileio.outputs import claim_file
from lanewise.rendering.video import VIDEO_MARK, record_video
from lanewise.scenarios.making import make_scenario
from lanewise.scenarios.scene import Scene


def drive(
    scenario: ScenarioName,
    behavior: Annotated[str, Option(help=BEHAVIOR_HELP)],
    video: Annotated[Path, Option(help="The .gif or .mp4 file to write.")],
    seed: EpisodeSeed = 0,
    observer: AgentObserver = None,
    cvar: Cvar = None,
    fields: Fields = None,
) -> None:
    """Film one episode from above, at real speed."""
    made = make_scenario(scenario, **parsing.assignments(fields))
    world = made.world(seed)
    text = parsing.behaviors([behavior], observer, cvar)[behavior]
    driver = BehaviorSpec.of(text).seeded(world.native.seed)  # as in a benchmark
    world.set_behavior(world.ego_id, driver)
    claim_file(video, "a video from lanewise", VIDEO_MARK.encode())
    record_video(world, video, made.dt)
    where = "" if isinstance(made, Scene) else f" in {world.scene}"
    print(f"Outcome: {world.outcome} after {world.time:g} s{where}. Wrote {video}")
