"""The `lanewise` command: arguments and printing only."""

import functools
import sys
import warnings

from lanewise._checks import InputError
from lanewise._extras import MissingExtra
from lanewise.cli.commands import app


def main() -> None:
    # A command may read a file several times, and Python's own memory of warnings is short.
    warn_once = functools.cache(lambda text: print("warning:", text, file=sys.stderr))
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn_once(" ".join(str(message).split()))
        try:
            app()
        except (InputError, MissingExtra, OSError) as error:
            print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
            sys.exit(1)
