import json
import shutil
import subprocess
import sys

import planners
import pytest
from PIL import Image

pytestmark = pytest.mark.spawning

OWN_CODE = """
import lanewise as lw

class Speedometer(lw.Observer):
    feature_names = ("speed",)

    def observe(self, world):
        return [world.ego_state[4] / 50]

def alive(before, action, after):
    return 1.0
"""


@pytest.fixture
def lanewise(tmp_path):
    def call(line, *more):
        command = [sys.executable, "-m", "lanewise", *line.split(), *more]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return call


def test_train_drive_and_benchmark_with_an_observer_and_a_reward_of_ones_own(lanewise, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_CODE)
    common = "--set time_limit=1 --observer mine:Speedometer"
    algo = json.dumps({"name": "ppo", "num_envs": 8})
    trained = lanewise(
        f"train merging --out run --steps 100 --reward alive=mine:alive {common} --algo", algo
    )
    assert "On 1,000 unseen episodes" in trained.stdout, trained.stderr
    assert "100%" in trained.stderr

    driven = lanewise(f"drive merging --behavior run/agent.safetensors --video new/a.gif {common}")
    assert "Outcome:" in driven.stdout, driven.stderr
    with Image.open(tmp_path / "new" / "a.gif") as gif:
        assert gif.n_frames > 5

    table = lanewise(
        f"benchmark --scenario merging --behavior idm --behavior run --out out {common}"
    )
    assert "100.0%" in table.stdout, table.stderr
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert [row["behavior"] for row in summary["results"]] == ["idm", "run"]
    assert summary["scenarios"]["merging"]["time_limit"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train mergin --out run", "did you mean 'merging'"),
        ("train merging --out run --set spacing=[2,3]", "impossible density"),
        ("train merging --out run --set drivers.yielding_share=2", "drivers: yielding_share"),
        ("train merging --out run --set lanes", "KEY=VALUE"),
        ("train merging --out run --algo {ppo", "is not JSON"),
        ("train merging --out run --algo dqn --hyper nstep=2", "did you mean 'n_step'"),
        ("train merging", "name the run's folder"),
        ("train --resume run", "holds no run to resume"),
        ("inspect gone.safetensors", "no such agent file"),
        ("plot runs", "there is no run"),
        ("drive merging --behavior idm --cvar 0.5 --video a.gif", "--cvar is for agent files"),
        ("drive merging --behavior gone.safetensors --video a.gif", "no such agent file"),
        ("benchmark --scenario merging --behavior idm --out out --episodes 0", "episodes must be"),
    ],
)
def test_a_mistake_gets_one_line_and_no_files(lanewise, tmp_path, line, message):
    result = lanewise(line)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_record_clone_resume_inspect_and_plot(lanewise, tmp_path):
    (tmp_path / "small.toml").write_text(
        "format = 1\nevaluation_episodes = 4\nscenario = 'merging'"
    )
    recorded = lanewise("record merging --behavior gap-merge --episodes 4 --out shown.safetensors")
    assert "In 4 episodes" in recorded.stdout, recorded.stderr
    cloned = lanewise(
        "train --config small.toml --algo bc --demonstrations shown.safetensors --steps 64 "
        "--hyper updates=1 --hyper hidden_sizes=[8,8] --set time_limit=2 --out runs/bc"
    )
    assert "Trained for 512 steps" in cloned.stdout, cloned.stderr
    resumed = lanewise("train --resume runs/bc --steps 1000")
    assert "Trained for 1,024 steps" in resumed.stdout, resumed.stderr

    described = " ".join(lanewise("inspect runs/bc").stdout.split())
    assert "layers 81 > 8 > 8 > 7" in described
    assert "Weights 953" in described
    training = json.loads(lanewise("inspect runs/bc --json").stdout)["training"]
    assert training["scenarios"][0]["time_limit"] == 2
    assert lanewise("plot runs").stdout == "Wrote curves.png\n"


def test_check_counterfactual_and_falsify_take_a_planner_from_the_current_folder(
    lanewise, tmp_path
):
    shutil.copy(planners.__file__, tmp_path)
    assert lanewise("check planners:Cautious --scenario merging").stdout.count("passed") == 9
    failed = lanewise("check planners:Faulty(fault=raises,seed=0) --scenario merging")
    assert (failed.returncode, "KeyError" in failed.stdout) == (1, True)

    risks = lanewise("counterfactual constant merging --pool idm --pool constant --vehicles 2")
    assert "100%" in risks.stdout, risks.stderr

    found = lanewise("falsify planners:Cautious merging --failures 1")
    replay = found.stdout.splitlines()[-1].partition(": lanewise ")[2]
    assert f"Outcome: {found.stdout.split()[1]}" in lanewise(replay).stdout
