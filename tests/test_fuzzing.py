"""A damaged input either works, or is refused by an error that names it. Seeded."""

import contextlib
import gzip
import io
import json
import random
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from mutations import damaged_bytes, damaged_json, damaged_numbers, damaged_xml
from scenes import ALL_SCENARIOS
from stored import FORMAT_1

import lanewise as lw
from lanewise.benchmark.suites import SUITES
from lanewise.common.checks import InputError
from lanewise.hosts import protocol, sumo_task
from lanewise.policies.tensor_file import AGENT

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

MERGE = "opendrive/DR_DEU_Merging_MT_v01_shifted.xodr"


@pytest.fixture(autouse=True)
def empty_cache(cache):
    """So that every damaged file reaches its reader."""


@pytest.fixture
def generators(is_thorough):
    return map(random.Random, range(600 if is_thorough else 25))


@contextlib.contextmanager
def refusing_by_name(path):
    try:
        yield
    except InputError as error:
        assert path.name in str(error)


def drive(path, **fields):
    with refusing_by_name(path):
        scenario = lw.make_scenario(path, **fields)
        world = scenario.world(1)
        for _ in range(5):
            world.step(scenario.dt)
            features = lw.make_observer().observe(world.observe(world.ego_id))
            assert np.abs(features).max() <= 1
            assert np.isfinite([*map(world.state, world.vehicle_ids)]).all()


def drive_damaged(text, damage, generators, path, **fields):
    for each in generators:
        is_raw = each.random() < 0.1
        data = damaged_bytes(each, text.encode()) if is_raw else damage(each, text).encode()
        if each.random() < 0.1:
            packed = gzip.compress(data, 1, mtime=0)
            data = each.choice([packed, damaged_bytes(each, packed)])
        path.write_bytes(data)
        drive(path, **fields)


@pytest.mark.parametrize(
    "name",
    [
        "opendrive/simple_3way_intersection_lht.xodr",
        "opendrive/two_plus_one.xodr",
        "opendrive/curves.xodr",
        "opendrive/ParametricCubicCurveComplexRoad.xodr",
        "commonroad/USA_US101-3_3_T-1.xml",
        "lanelet2/autoware_highway.osm",
        "signals/commonroad/DEU_Crosswalk-1_1_T-1.xml",
    ],
)
def test_maps_and_commonroad_recordings(name, data, generators, tmp_path):
    if name.startswith("lanelet2"):
        pytest.importorskip("lanelet2")
    text = (data / name).read_text(encoding="utf-8")
    drive_damaged(text, damaged_xml, generators, tmp_path / Path(name).name)


def test_sumo_networks(generators, tmp_path):
    network = Path(sumo_task.onramp_arguments(tmp_path)[1])
    drive_damaged(network.read_text(encoding="utf-8"), damaged_xml, generators, network)


def test_track_files(data, generators, tmp_path):
    text = (data / "tracks/interaction_dataset_DEU_Merging_dummy_track.csv").read_text()
    drive_damaged(text, damaged_numbers, generators, tmp_path / "tracks.csv", map=data / MERGE)


def test_scenario_files(generators, tmp_path):
    path = tmp_path / "scenario.json"
    built_in = [{"format": 1, **lw.make_scenario(name).to_dict()} for name in ALL_SCENARIOS]
    own = [json.loads((FORMAT_1 / name).read_text()) for name in ("scenario.json", "failure.json")]
    own.append(tomllib.loads((FORMAT_1 / "scenario.toml").read_text()))
    for each in generators:
        for group in (built_in, own) * 3:
            path.write_text(json.dumps(damaged_json(each, each.choice(group))))
            drive(path)


def test_agent_files(generators, tmp_path):
    """Most have a valid checksum, or nothing else would be tried."""
    path, view = tmp_path / "damaged.safetensors", lw.make_scenario("merging").world().observe(0)
    files = sorted(FORMAT_1.glob("**/agent.safetensors"))
    for each in generators:
        for file in files:
            description, tensors = AGENT.read(file)
            kind, name = each.random(), each.choice(sorted(tensors))
            if kind < 0.7:
                part = each.choice(["network", "driving"])
                description[part] = damaged_json(each, description[part])
            else:
                old = tensors[name]
                changes = [old[:0], old.T, old[..., None], old * 0, old + 1e38, old > 0]
                tensors[name] = each.choice(changes)
            AGENT.write(path, description, tensors)
            if each.random() < 0.1:
                path.write_bytes(damaged_bytes(each, file.read_bytes()))
            with refusing_by_name(path):
                assert np.isfinite(lw.load_behavior(path).Plan(0.2, view)).all()
                view.memory.clear()


@pytest.mark.parametrize("behavior", ["gap-merge", "pretrained", "lattice"])
def test_the_line_protocol(behavior, generators, capsys):
    good = (FORMAT_1 / "conversation.jsonl").read_bytes().splitlines()[::2]
    for each in generators:
        map, plan, _ = good
        damaged = [json.dumps(damaged_json(each, json.loads(line))).encode() for line in good]
        raw = damaged_bytes(each, plan).replace(b"\n", b"") + b"}"
        lines = [map, damaged[1], plan, raw, damaged[0], plan, damaged[2], map, plan]
        replies = io.BytesIO()
        protocol.serve(lw.load_behavior(behavior), io.BytesIO(b"\n".join(lines)), replies)
        answers = replies.getvalue().splitlines()[1:]
        assert len(answers) == len(lines)
        assert "trajectories" in json.loads(answers[-1])
        assert not any(b"NaN" in line for line in answers if b"trajectories" in line)
        assert not (trace := capsys.readouterr().err), trace  # that is for a behavior's own errors


@pytest.mark.parametrize(
    ("group", "name"),
    [
        ("alks", "*4_4_1*template.xosc"),
        ("alks", "*4_2_3*variation.xosc"),
        ("ncap", "NCAP_AEB_VRU_CPTA_2023.xosc"),
        ("ncap", "CBNA.xosc"),
        ("esmini", "pedestrian.xosc"),
    ],
)
def test_openscenario_files(group, name, data, generators, tmp_path):
    folder = shutil.copytree(
        data / "openscenario" / group, tmp_path / group, copy_function=shutil.copyfile
    )
    path = next(folder.rglob(name))
    drive_damaged(path.read_text(encoding="utf-8-sig"), damaged_xml, generators, path, cases=2)


def test_scenario_files_with_scripts_and_parameters(generators, tmp_path):
    path = tmp_path / "case.json"
    files = [tomllib.loads(each.read_text()) for each in SUITES["safety-v1"].scenarios.values()]
    for each in generators:
        for fields in files:
            path.write_text(json.dumps(damaged_json(each, fields)))
            drive(path, cases=2)


def test_argoverse_scenes(data, generators, tmp_path):
    pytest.importorskip("pyarrow")
    source = sorted((data / "argoverse2").glob("*/*.parquet"))[0]
    road = next(source.parent.glob("log_map_archive_*.json"))
    for each in generators:
        is_map = each.random() < 0.5
        map = json.loads(road.read_text())
        (tmp_path / road.name).write_text(json.dumps(damaged_json(each, map) if is_map else map))
        tracks = source.read_bytes()
        (tmp_path / source.name).write_bytes(tracks if is_map else damaged_bytes(each, tracks))
        drive(tmp_path / source.name)
