"""The `lanewise` command: arguments and printing only."""

import sys

from lanewise._checks import InputError
from lanewise.cli.commands import app


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print("error:", error, *getattr(error, "__notes__", ()), file=sys.stderr)
        sys.exit(1)
