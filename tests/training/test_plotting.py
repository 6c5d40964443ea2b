import json

import numpy as np
import pytest
from PIL import Image

from lanewise.training.plots.drawing import plot_runs


def run(folder, points, scenarios=("all",), **config):
    """A folder with these training points of steps and success rate."""
    folder.mkdir(parents=True)
    config = {"format": 1, "algo": {"name": "ppo", "epochs": 2}, "seed": 0} | config
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "run.json").write_text('{"format": 1, "versions": {"lanewise": "0.1.0"}}')
    rows = [f"{x},{x / 10},training,{each},{y},1" for x, y in points for each in scenarios]
    header = "steps,seconds,phase,scenario,success_rate,mean_return"
    (folder / "progress.csv").write_text("\n".join([header, *rows]))


def plot(folder, metric=None, x="steps", phase="training"):
    return plot_runs([folder], folder / "curves.png", metric, x, phase)


def labels(figure):
    return [" ".join(each.get_text().split()) for each in figure.legends[0].get_texts()]


def test_seeds_share_a_mean_and_a_range_each_as_far_as_it_came(tmp_path):
    run(tmp_path / "a", [(10, 0.0), (20, ""), (30, 0.4), (50, 0.9)])
    run(tmp_path / "deeper" / "b", [(10, 0.2), (20, 0.6), (30, 1.0)], seed=1)
    figure = plot(tmp_path)
    [axes] = figure.axes
    np.testing.assert_allclose(
        axes.lines[0].get_xydata(), [[10, 0.1], [20, 0.4], [30, 0.7], [50, 0.9]]
    )
    outline = {tuple(each) for each in axes.collections[0].get_paths()[0].vertices.round(6)}
    assert outline == {(10, 0), (20, 0.2), (30, 0.4), (50, 0.9), (30, 1), (20, 0.6), (10, 0.2)}
    assert labels(figure) == ["ppo (2 runs)"]
    with Image.open(tmp_path / "curves.png") as picture:
        assert picture.width > 800


def test_other_settings_make_another_curve_that_is_named_by_them(tmp_path):
    points, frenet = [(1, 0), (2, 1)], {"name": "frenet"}
    run(tmp_path / "a", points, observer=frenet)
    run(tmp_path / "b", points, observer={"name": "graph", "nodes": 7})
    run(tmp_path / "c", points, observer=frenet, algo={"name": "dqn", "n_step": 1})
    run(tmp_path / "d", points, observer=frenet, algo={"name": "dqn", "n_step": 3})
    run(tmp_path / "e", points, observer=frenet, algo={"name": "sac"}, reward={"goal": 9})
    named = [
        "ppo observer=frenet",
        "ppo observer=graph",
        "dqn n_step=1",
        "dqn n_step=3",
        "sac reward.goal=9",
    ]
    assert labels(plot(tmp_path)) == [f"{each} (1 run)" for each in named]


def test_each_scenario_has_a_panel_whose_name_stays_text(tmp_path):
    run(tmp_path / "a", [(1, 0), (2, 1)], scenarios=("all", "'=sum", r"$\oops$"))
    titles = [each.get_title() for each in plot(tmp_path, x="seconds").axes]
    assert titles == ["all scenarios", "=sum", r"$\oops$"]


def test_a_run_that_has_nothing_to_show_yet_is_left_out_with_a_warning(tmp_path):
    run(tmp_path / "a", [(1, 0), (2, 1)])
    run(tmp_path / "b", [], seed=1)
    with pytest.warns(UserWarning, match="b is left out"):
        assert labels(plot(tmp_path)) == ["ppo (1 run)"]


def test_a_run_without_outcomes_shows_its_return(tmp_path):
    run(tmp_path / "a", [(1, ""), (2, "")])
    assert plot(tmp_path).axes[0].get_ylabel() == "mean return in training"


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (None, {}, "there is no run"),
        ([(1, 0)], {"metric": "sucess_rate"}, "did you mean 'success_rate'"),
        ([(1, 0)], {"metric": "entropy"}, r"progress\.csv: unknown column 'entropy'"),
        ([(1, 0)], {"phase": "evaluation"}, "no run has success_rate in its evaluation rows"),
        ([(1, 0), (2, "lots")], {}, r"progress\.csv: line 3: success_rate must be a number"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_cause(points, options, message, tmp_path):
    if points:
        run(tmp_path / "a", points)
    with pytest.raises(ValueError, match=message):
        plot(tmp_path, **options)
    assert not (tmp_path / "curves.png").exists()
