"""The `lanewise` command: arguments and printing only."""

import functools
import io
import sys
import warnings

from lanewise.cli.commands import app
from lanewise.cli.errors import message_of
from lanewise.common.signals import ending_cleanly


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be valid Unicode
    # A command may read a file several times, and Python's own memory of warnings is short.
    warn_once = functools.cache(lambda text: print("warning:", text, file=sys.stderr))
    with ending_cleanly(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn_once(" ".join(str(message).split()))
        try:
            app()
        except Exception as error:
            if (message := message_of(error)) is None:
                raise
            print(f"error: {message}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
            sys.exit(1)
