"""The `lanewise` command: arguments and printing only."""

import functools
import sys
import warnings

from lanewise.cli.commands import app
from lanewise.common.checks import InputError
from lanewise.common.extras import MissingExtra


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
