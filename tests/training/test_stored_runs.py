"""What format 1 stored must open, whole, in every later release."""

import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
from stored import FORMAT_1

import lanewise as lw
from lanewise.training.experience.demonstrations import Demonstrations
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.experiment_file import read_experiment_file
from lanewise.training.plots.drawing import plot_runs
from lanewise.training.run.checkpoints import load_checkpoint, state_of
from lanewise.training.run.folder import RunFolder
from lanewise.training.run.loop import TrainingRun

RUNS = sorted(each.name for each in (FORMAT_1 / "runs").iterdir())

# Other versions, or another processor's rounding, may well give other episodes.
pytestmark = pytest.mark.filterwarnings("ignore:.*an uninterrupted")


@pytest.mark.parametrize("name", RUNS)
def test_an_agent_computes_what_it_did_when_it_was_written(name):
    expected = json.loads((FORMAT_1 / "runs" / name / "outputs.json").read_text())
    policy, memory = lw.load_behavior(FORMAT_1 / "runs" / name).policy, None
    for _ in range(2):
        outputs, memory = policy._outputs(np.float32(expected["features"]), memory)
    np.testing.assert_allclose(outputs, expected["outputs"], atol=1e-5)


@pytest.mark.parametrize("name", RUNS)
def test_a_checkpoint_is_restored_whole_and_its_run_goes_on(name, tmp_path):
    folder = RunFolder(shutil.copytree(FORMAT_1, tmp_path / "copy") / "runs" / name)
    run = TrainingRun(Experiment.of(read_experiment_file(folder.config)), folder, ())
    path, _ = load_checkpoint(folder, run)
    stored, restored = safetensors.numpy.load_file(path), state_of(run)
    driven_again = "trainer.envs.features"
    np.testing.assert_allclose(restored.pop(driven_again), stored.pop(driven_again), atol=0.1)
    np.testing.assert_equal(restored, stored)

    reports = []
    result = lw.train(out=folder.path, resume=True, callbacks=[reports.append], progress=False)
    assert int(path.stem) < reports[0]["steps"] < 160 <= result["steps"]


def test_the_progress_of_the_runs_is_drawn(tmp_path):
    figure = plot_runs([FORMAT_1 / "runs"], tmp_path / "curves.svg", None, "steps", None)
    assert len(figure.axes[0].lines) == len(RUNS)


def test_the_demonstrations_open():
    shown = Demonstrations.read(FORMAT_1 / "demonstrations.safetensors")
    assert (shown.features.shape, shown.lengths.tolist()) == ((45, 23), [15, 15, 15])


def test_the_experiment_file_runs(tmp_path):
    result = lw.train(config=FORMAT_1 / "experiment.toml", out=tmp_path, progress=False)
    config = json.loads((tmp_path / "config.json").read_text())
    assert (len(result["scenarios"]), config["seed"], config["reward"]) == (2, 5, {"comfort": 0.2})
    assert config["algo"]["exploration"][1]["end"] == 0.3
