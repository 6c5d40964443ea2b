"""The command `lanewise serve`."""

import contextlib

from lanewise.cli import parsing
from lanewise.cli.options import AgentObserver, BehaviorName, Cvar
from lanewise.fileio.streams import take_standard_streams
from lanewise.hosts import protocol
from lanewise.loading import load_behavior


def serve(behavior: BehaviorName, observer: AgentObserver = None, cvar: Cvar = None) -> None:
    """Plan for any simulator, by lines of JSON on standard input and output."""
    requests, replies = take_standard_streams()  # before a planner's module can print
    loaded = load_behavior(parsing.behaviors([behavior], observer, cvar)[behavior])
    with contextlib.suppress(BrokenPipeError), requests, replies:
        protocol.serve(loaded, requests, replies)
