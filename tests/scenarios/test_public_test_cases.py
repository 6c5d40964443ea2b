"""The ALKS, Euro NCAP and esmini files, against the values that esmini's maintainers assert."""

import json
import math

import numpy as np
import pytest

import lanewise as lw
from lanewise.benchmark.reference_driver import is_avoidable

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

UNPLAYABLE = {
    "traffic_lights": "<TrafficSignalStateAction> cannot be played",
    "two_plus_one_road": "<RelativeClearanceCondition> cannot be played",
}
# The reference ran with an option that overrides the <Orientation> of a place on a route, and this
# car is placed in front of one that has such an orientation.
TURNED_ROUND = ("NCAP_AEB_VRU_CBFA_2023", "ObstructionSmall")


def scenarios_in(folder):
    return [each for each in sorted(folder.rglob("*.xosc")) if b"<Init>" in each.read_bytes()]


def played_out(world):
    while world.outcome is None:
        world.step(0.1)
    return world


@pytest.mark.parametrize(("group", "count"), [("alks", 11), ("ncap", 15), ("ncap-2025", 9)])
def test_every_scenario_plays_to_its_end(data, group, count):
    files = scenarios_in(data / "openscenario" / group)
    worlds = [played_out(lw.make_scenario(each).world(0)) for each in files]
    assert len(files) == count and all(each.time <= 300 for each in worlds)
    # Euro NCAP's ego has nobody to brake for it.
    assert group == "alks" or {each.outcome for each in worlds} == {"collision"}


def test_all_but_two_of_esminis_examples_play(data):
    files = scenarios_in(data / "openscenario/esmini")
    assert len(files) == 19
    for file in files:
        if file.stem in UNPLAYABLE:
            with pytest.raises(ValueError, match=UNPLAYABLE[file.stem]):
                lw.make_scenario(file)
        else:
            assert played_out(lw.make_scenario(file).world(0)).time > 1


def misses(file, has_controller):
    """In metres, for each reference state. The time is the reference's own."""
    world = lw.make_scenario(file).world(0)
    rows = json.loads(file.with_suffix(".expected.json").read_text()).get("states", [])
    for row in sorted(rows, key=lambda each: each["time"]):
        if (has_controller and row["entity"] == "Ego") or (
            file.stem,
            row["entity"],
        ) == TURNED_ROUND:
            continue
        while world.time < row["time"] - 1e-6:
            world.step(min(0.05, row["time"] - world.time))
        yield math.dist(world.state(world.names[row["entity"]])[1:3], (row["x"], row["y"]))


@pytest.mark.parametrize(("group", "fewest"), [("alks", 20), ("ncap-2025", 55)])
def test_road_users_are_where_the_reference_has_them(data, group, fewest):
    files = [
        f
        for f in scenarios_in(data / "openscenario" / group)
        if f.with_suffix(".expected.json").exists()
    ]
    found = [each for file in files for each in misses(file, group == "alks")]
    assert len(found) >= fewest and max(found) < 0.5 and np.median(found) < 0.05


@pytest.mark.parametrize(
    "name",
    [
        "acc-test",
        "lane-change_clothoid_based_trajectory",
        "left-hand-traffic_by_heading",
        "ltap-od",
        "synchronize",
    ],
)
def test_esminis_road_users_are_where_the_reference_has_them(data, name):
    assert max(misses(data / f"openscenario/esmini/xosc/{name}.xosc", name == "acc-test")) < 0.5


def test_euro_ncaps_collisions_come_at_the_references_times(data):
    for file in scenarios_in(data / "openscenario/ncap-2025"):
        events = json.loads(file.with_suffix(".expected.json").read_text())["events"]
        [time] = [each["time"] for each in events if each["name"] == "DetectCollision"]
        assert played_out(lw.make_scenario(file).world(0)).time == pytest.approx(time, abs=0.1)


@pytest.mark.slow
def test_every_variation_file_opens(data):
    files = [
        f for f in (data / "openscenario").rglob("*.xosc") if b"<ScenarioFile" in f.read_bytes()
    ]
    assert len(files) >= 87
    for file in files:
        assert played_out(lw.make_scenario(file, cases=3).world(2)).time > 0.5, file


@pytest.mark.parametrize("behavior", ["careful", "lattice", "generalist"])
def test_every_avoidable_alks_case_is_passed(data, behavior):
    for file in scenarios_in(data / "openscenario/alks"):
        world = lw.make_scenario(file, dt=0.2, time_limit=60).world(0)
        assert is_avoidable(world)
        world.set_behavior(world.ego_id, lw.load_behavior(behavior))
        while world.outcome is None:
            world.step(0.2)
        assert world.outcome == "success", file.name
