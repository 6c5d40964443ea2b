import json
import os
import signal
import tempfile
from pathlib import Path

import hypothesis
import pytest
from stored import FORMAT_1

import lanewise as lw

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="fuzz and soak at full length")


def pytest_configure(config):
    """No test, nor any process that one starts, uses the user's own cache."""
    folder = tempfile.TemporaryDirectory(prefix="lanewise-cache-", ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    os.environ["LANEWISE_CACHE"] = folder.name


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache for one test."""
    monkeypatch.setenv("LANEWISE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def is_thorough(request):
    return request.config.getoption("thorough")


@pytest.fixture(scope="session")
def data():
    """The folder of real files and independently computed answers."""
    folder = os.environ.get("LANEWISE_DATA")
    if not folder:
        pytest.skip("LANEWISE_DATA does not name the folder of reference data")
    return Path(folder)


@pytest.fixture(scope="session")
def reference(data):
    """Reads a file of independently computed answers."""
    return lambda name: json.loads((data / "reference" / name).read_text())


@pytest.fixture(scope="session")
def agent_path():
    """A merging agent, as format 1 stores it."""
    return FORMAT_1 / "agent.safetensors"


@pytest.fixture(scope="session")
def agent(agent_path):
    return lw.load_behavior(agent_path)


@pytest.fixture
def write(tmp_path):
    """Writes a text to a file, and gives its path."""

    def write(text, name="input.xml"):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return path

    return write
