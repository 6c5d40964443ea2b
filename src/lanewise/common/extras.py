"""Importing what only an extra installs."""

import importlib
from typing import Any


class MissingExtra(ImportError):
    """The command line shows it without a traceback."""


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise MissingExtra(
            f"this needs the module {module}: in lanewise's folder, pip install '.[{extra}]'"
        ) from None
