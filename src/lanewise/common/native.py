"""The compiled core, or an error that says how to get it."""

from pathlib import Path

try:
    import lanewise._core as core
except ModuleNotFoundError as error:
    raise ImportError(
        f"lanewise was imported from {Path(__file__).parent}, where its C++ core is not built. "
        "In a checkout, run `make setup` and use .venv/bin/python, or run `pip install .` and "
        "take src/ off the import path."
    ) from error

__all__ = ["core"]
