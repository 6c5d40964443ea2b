import csv
import inspect
import json

import numpy as np
import pytest
import torch
from learners import SHORT, VARIANTS, train_briefly
from scenes import finish
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lanewise as lw
from lanewise.training.experiment.experiment_file import read_experiment_file
from lanewise.training.experiment.request import TrainingRequest

EXPERIMENT = """
format = 1
scenario = ["roads/short.toml", { name = "onramp", time_limit = 2 }]
out = "runs/mine"
seconds = 100
seed = 4
evaluation_episodes = 2

[algo]
name = "dqn"
num_envs = 4
capacity = 100
n_step = 5
exploration = [0.5, { name = "linear", until = 0.5 }]

[reward]
comfort = 0.3
"""


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


@pytest.fixture
def experiment(tmp_path, write):
    (tmp_path / "roads").mkdir()
    write('format = 1\nname = "merging"\ntime_limit = 1', "roads/short.toml")
    return write(EXPERIMENT, "experiment.toml")


def test_keywords_override_a_file_whose_paths_start_at_its_folder(experiment, tmp_path):
    lw.train(config=experiment, steps=32, algo={"n_step": 2}, reward={"time": 1}, progress=False)
    config = config_of(tmp_path / "runs" / "mine")
    assert (config["steps"], config["seed"], "seconds" in config) == (32, 4, False)
    assert [config["algo"][key] for key in ("name", "n_step", "capacity")] == ["dqn", 2, 100]
    assert config["algo"]["exploration"][0] == {"name": "constant", "epsilon": 0.5}
    assert config["reward"] == {"comfort": 0.3, "time": 1}
    assert [each["time_limit"] for each in config["scenario"]] == [1, 2]


def test_another_algorithm_drops_the_files_settings(experiment, tmp_path):
    lw.train(config=experiment, steps=1, algo=VARIANTS["ppo"]["algo"], progress=False)
    assert "n_step" not in config_of(tmp_path / "runs" / "mine")["algo"]


def test_another_observer_drops_the_encoder_that_a_runs_config_names(tmp_path):
    train_briefly(tmp_path / "a", steps=1)
    lw.train(
        config=tmp_path / "a" / "config.json", out=tmp_path / "b", observer="graph", progress=False
    )
    assert config_of(tmp_path / "b")["algo"]["encoder"] == "graph"


@pytest.mark.parametrize("variant", ["sac-graph", "iqn", "dagger"])
def test_a_runs_own_config_gives_the_same_agent_again(variant, tmp_path):
    train_briefly(tmp_path / "first", variant, seed=7)
    lw.train(config=tmp_path / "first" / "config.json", out=tmp_path / "again", progress=False)
    for name in ("agent.safetensors", "config.json"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "again" / name).read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1\n", "", "experiment.toml: format is missing"),
        ("format = 1", "format = 2", "experiment.toml: format 2"),
        ("seed =", "sead =", "experiment.toml: unknown key 'sead'; did you mean 'seed'"),
        ("seed = 4", "seed = ", "experiment.toml: not valid TOML"),
        ("seed = 4", "seed = -4", "experiment.toml: seed: input should be greater"),
        ("seed = 4", "steps = 4", "experiment.toml: .*not both"),
        ("seed = 4", "init = 4", "experiment.toml: init must be a path"),
        ("seed = 4", 'teacher = "os:abort"', "experiment.toml: teacher: files never run code"),
        ("seed = 4", 'observer = "os:abort"', "experiment.toml: unknown observer"),
        ("0.3", '"os:abort"', "experiment.toml: reward: comfort: input should be a valid number"),
        ("n_step", "nstep", "experiment.toml: algorithm 'dqn': .*did you mean 'n_step'"),
        ("until = 0.5", "until = 5", "experiment.toml: .*exploration: schedule 'linear': until"),
        ("capacity = 100", "capacity = 10", "capacity must be at least 48"),
        ("capacity = 100", "capacity = 100_000_000", "may hold 536,870,912 features"),
    ],
)
def test_a_mistake_in_a_file_is_named_and_nothing_is_written(experiment, old, new, message):
    experiment.write_text(EXPERIMENT.replace(old, new))
    with pytest.raises(ValueError, match=message):
        lw.train(config=experiment)
    assert not (experiment.parent / "runs").exists()


def test_the_folder_records_the_versions_the_seed_and_the_result(tmp_path):
    result = train_briefly(tmp_path, seed=3, checkpoints=2)
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["seed"], record["result"]) == (3, result)
    assert record["versions"]["torch"] == torch.__version__
    assert record["rewards"][0]["goal"] == 3
    assert len(list((tmp_path / "checkpoints").iterdir())) == 2


def test_each_of_several_scenarios_is_reported(tmp_path, agent_path):
    """The agent can merge, but not in a second."""
    scenarios = ["merging", SHORT | {"time_limit": 1}, {"name": "highway", "time_limit": 1}]
    algo = {"num_envs": 6, "learning_rate": 1e-9}
    result = train_briefly(
        tmp_path, "ppo", scenarios, algo=algo, init=agent_path, evaluation_episodes=12
    )
    rates = {label: each["success_rate"] for label, each in result["scenarios"].items()}
    assert rates == {"merging (1)": 1, "merging (2)": 0, "highway": 0}
    assert (result["episodes"], result["success_rate"]) == (12, pytest.approx(1 / 3))
    rows = list(csv.DictReader((tmp_path / "progress.csv").read_text().splitlines()))
    last = [(row["phase"], row["scenario"], row["episodes"]) for row in rows[-4:]]
    assert last == [("evaluation", "all", "12"), *(("evaluation", label, "4") for label in rates)]
    events = EventAccumulator(str(tmp_path)).Reload()
    assert events.Scalars("evaluation/merging (1)/success_rate")[-1].value == 1


def test_callbacks_get_every_report_and_can_end_the_run(tmp_path):
    reports = []
    callbacks = [reports.append, lambda report: report["steps"] >= 300]
    result = train_briefly(tmp_path, steps=1000, callbacks=callbacks)
    assert 300 <= result["steps"] < 330
    assert [each["phase"] for each in reports].count("evaluation") == 3
    assert (reports[-1]["phase"], reports[-1]["steps"]) == ("evaluation", result["steps"])
    assert reports[0].keys() >= {"seconds", "episodes", "scenarios", "value_loss"}


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["ppo", "dqn", "iqn"])
def test_a_run_from_an_agents_weights_is_never_worse_than_that_agent(algo, agent_path, tmp_path):
    settings = {"name": algo, "num_envs": 8, "learning_rate": 0.5}
    reports = []
    options = {"init": agent_path, "steps": 2500, "evaluation_episodes": 20, "progress": False}
    lw.train("merging", tmp_path, algo=settings, callbacks=[reports.append], **options)
    assert (reports[0]["steps"], reports[0]["success_rate"]) == (0, 1)
    assert reports[-1]["success_rate"] < 0.5
    assert finish(lw.make_scenario("merging"), lw.load_behavior(tmp_path), 0).outcome == "success"


def test_a_run_takes_the_observer_actions_and_sizes_of_the_agent_it_starts_from(tmp_path):
    train_briefly(tmp_path / "first", "ppo-graph", actions="continuous")
    algo = {"name": "sac", "num_envs": 4, "capacity": 100}
    train_briefly(tmp_path / "second", algo=algo, init=tmp_path / "first")
    config = config_of(tmp_path / "second")
    assert (config["observer"]["nodes"], config["algo"]["graph_width"]) == (3, 4)
    (tmp_path / "first" / "agent.safetensors").unlink()  # resuming needs it no more
    lw.train(out=tmp_path / "second", resume=True, steps=200, progress=False)


def test_a_graph_agent_loads_with_more_nodes_and_no_other_does(tmp_path):
    wider = lw.make_observer("graph", nodes=12)
    train_briefly(tmp_path / "graph", "ppo-graph")
    agent = lw.load_behavior(tmp_path / "graph", observer=wider)
    assert np.isfinite(finish(lw.make_scenario(SHORT), agent, 0).state(0)).all()
    train_briefly(
        tmp_path / "flat", observer="graph", algo=VARIANTS["ppo"]["algo"] | {"encoder": "mlp"}
    )
    with pytest.raises(ValueError, match="lacks the features"):
        lw.load_behavior(tmp_path / "flat", observer=wider)


def test_a_request_has_the_keywords_of_train_that_describe_the_experiment():
    keywords = inspect.signature(lw.train).parameters.keys()
    others = {"config", "resume", "ray", "callbacks", "progress"}
    assert keywords - others == {*TrainingRequest.all_keys()}


def test_folders_and_lists_of_scenes_start_at_the_files_folder(tmp_path, write):
    (tmp_path / "scenes").mkdir()
    (tmp_path / "merging").mkdir()
    path = write('format = 1\nscenario = ["scenes", "b/", ["c.xml"], "merging", "typo"]', "a.toml")
    paths = [tmp_path / "scenes", tmp_path / "b", [tmp_path / "c.xml"]]
    assert read_experiment_file(path).scenario == [*paths, "merging", "typo"]
