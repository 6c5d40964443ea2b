"""The installed version."""

import importlib.metadata

import lanewise.common.native  # noqa: F401 (its error says what an unbuilt checkout lacks)

VERSION = importlib.metadata.version("lanewise")
