"""The examples, and the Python in the README and the docs, run as they stand."""

import functools
import json
import re
import shlex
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


@pytest.mark.spawning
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
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?(.*?)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def run_commands(page, folder):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("lanewise "):
            command = shlex.split(line, comments=True)
            subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True)


@pytest.mark.slow
def test_the_readmes_commands_run(tmp_path):
    run_commands(PAGES[0], tmp_path)
    assert (tmp_path / "town.gif").stat().st_size > 10_000
    assert (tmp_path / "runs" / "benchmark" / "report.html").exists()


@pytest.mark.slow
def test_the_tutorial_leads_to_a_report_and_a_failure(tmp_path):
    page = ROOT / "docs" / "tutorial.md"
    (tmp_path / "my_planner.py").write_text(*blocks(page, "python"))
    run_commands(page, tmp_path)
    assert "my_planner:Merger(room=0.5)" in (tmp_path / "runs/first/report.html").read_text()
    assert (tmp_path / "failure.gif").exists()


SHOWN = {
    "attention_ppo.py": r"[5-9]\d\.\d% success on unseen",
    "curriculum.py": r"[5-9]\d% success on the road that was held out",
    "memory.py": r"With a memory: a trial's episodes earn -?\d",
    "own_network_and_actions.py": r"\d+% success on unseen",
    "frenet_planner.py": r"(\w+: 100% success, 0% crashes\n){3}",
    "in_sumo.py": r"6 successes in 6 merges",
    "own_observer_and_reward.py": r"\d\d% success on unseen",
    "own_planner.py": r"patient: [5-9]\d% success, 0% crashes",
    "stable_baselines.py": r"trpo: \d\d+% success on unseen",
    "sumo_networks.py": r"Wrote 2 networks into each of networks/a, b, c, d",
}
BRIEFLY = {
    "attention_ppo.py": ["--steps", "500000"],
    "memory.py": ["--share", "0.03"],
    "sumo_networks.py": ["networks", "--count", "2"],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "example", sorted((ROOT / "examples").glob("*.py")), ids=lambda each: each.name
)
def test_an_example_does_what_it_says(example, tmp_path):
    command = [sys.executable, example, *BRIEFLY.get(example.name, ())]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert re.search(SHOWN[example.name], printed)


def test_the_manuals_scenario_file_loads(tmp_path):
    [text] = blocks(ROOT / "docs" / "own-scenarios.md", "toml")
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    assert lw.make_scenario(tmp_path / "mine.toml").world().vehicle_ids == [0, 1, 2]


def test_the_manuals_experiment_file_runs(tmp_path):
    [text] = blocks(ROOT / "docs" / "experiments.md", "toml")
    (tmp_path / "mixed.toml").write_text(text, encoding="utf-8")
    brief = {"steps": 3000, "evaluation_episodes": 2, "progress": False}
    result = lw.train(config=tmp_path / "mixed.toml", out=tmp_path / "run", **brief)
    assert list(result["scenarios"]) == ["merging", "onramp"]


def test_the_manuals_conversation_is_what_the_server_says():
    lines = blocks(ROOT / "docs" / "protocol.md", "json")[0].splitlines()
    command = [sys.executable, "-m", "lanewise", "serve", "constant"]
    said = subprocess.check_output(command, input="\n".join(lines[::2]), text=True).splitlines()
    rounded = functools.partial(json.loads, parse_float=lambda text: round(float(text), 4))
    assert [*map(rounded, said[1:])] == [*map(rounded, lines[1::2])]


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", PAGES[0].read_text(encoding="utf-8"))
    assert set(listed) == {each.name for each in PAGES[1:]}
