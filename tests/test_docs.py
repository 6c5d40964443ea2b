"""The examples, and the Python in the README and the docs, run as they stand."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lanewise as lw

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [each for each in PAGES if blocks(each, "python")], ids=lambda each: each.name
)
def test_a_pages_python_runs(page, tmp_path, agent_path):
    (tmp_path / "runs" / "merge").mkdir(parents=True)
    shutil.copy(agent_path, tmp_path / "runs" / "merge")
    script = "\n".join(blocks(page, "python"))
    subprocess.run([sys.executable, "-W", "error", "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.slow
def test_the_readmes_commands_run(tmp_path):
    lines = [
        line for block in blocks(PAGES[0], "sh") for line in block.replace("\\\n", "").splitlines()
    ]
    commands = [line.split() for line in lines if line.startswith("lanewise ")]
    assert len(commands) >= 3
    for command in commands:
        subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, check=True)
    assert (tmp_path / "merge.gif").stat().st_size > 10_000


@pytest.mark.slow
@pytest.mark.parametrize(
    "example", sorted((ROOT / "examples").glob("*.py")), ids=lambda each: each.name
)
def test_an_example_runs(example, tmp_path):
    assert "success" in subprocess.check_output([sys.executable, example], cwd=tmp_path, text=True)


def test_the_manuals_scenario_file_loads(tmp_path):
    [text] = blocks(ROOT / "docs" / "files.md", "toml")
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    assert lw.make_scenario(tmp_path / "mine.toml").world().vehicle_ids == [0, 1, 2]
