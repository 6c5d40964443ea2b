import json
import subprocess
import sys

import pytest
from PIL import Image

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
        ("drive merging --behavior gone.safetensors --video a.gif", "no such agent file"),
        ("benchmark --scenario merging --behavior idm --out out --episodes 0", "episodes must be"),
    ],
)
def test_a_mistake_gets_one_line_and_no_files(lanewise, tmp_path, line, message):
    result = lanewise(line)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == []
