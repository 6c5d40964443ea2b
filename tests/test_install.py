"""Installs as users do, outside the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from stored import FORMAT_1

ROOT = Path(__file__).parents[1]
CONVERSATION = FORMAT_1 / "conversation.jsonl"
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def keep_bytecode(monkeypatch):
    """So that torch is compiled once, as it is first used, and not for every command."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


def call(*command, **options):
    subprocess.run(command, check=True, **options)


def check_install(requirement, folder):
    """In a new environment with only the declared dependencies."""
    scripts = folder / "env" / "bin"
    call(sys.executable, "-m", "venv", scripts.parent)
    call(
        scripts / "pip",
        "install",
        "-q",
        "--no-compile",
        "-c",
        ROOT / "constraints.txt",
        requirement,
    )
    call(scripts / "lanewise", "train", "merging", "--seconds", "3", "--out", "run", cwd=folder)
    for video in ("a.gif", "a.mp4"):
        call(
            scripts / "lanewise",
            "drive",
            "merging",
            "--behavior",
            "run",
            "--video",
            video,
            cwd=folder,
        )
        assert (folder / video).stat().st_size > 1000
    behaviors = ["--behavior", "run", "--behavior", "pretrained"]
    words = ["--scenario", "merging", *behaviors, "--episodes", "5", "--out", "board"]
    call(scripts / "lanewise", "benchmark", *words, cwd=folder)
    assert "pretrained" in (folder / "board" / "report.html").read_text(encoding="utf-8")
    requests = CONVERSATION.read_bytes().splitlines(keepends=True)[::2]
    serve = [scripts / "lanewise", "serve", "run"]
    assert b"trajectories" in subprocess.check_output(serve, input=b"".join(requests), cwd=folder)


def test_a_wheel_built_offline_from_the_source_distribution(tmp_path):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    offline = os.environ | {"PIP_NO_INDEX": "1", "PATH": path}
    # With no other argument, `build` makes the source distribution, and the wheel from that.
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT, env=offline)
    check_install(next(tmp_path.glob("*.whl")), tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_git_url(tmp_path):
    check_install(f"git+{ROOT.as_uri()}", tmp_path)
