"""Those who round a lane's kinks stay on the road where there is no corner to cut."""

import math

import pytest
from networks import sumo_program
from scenes import finish

import lanewise as lw

pytest.importorskip("sumo")
pytestmark = pytest.mark.filterwarnings("ignore:.*ignored")


def hairpin(write, degrees, lanes):
    """Two streets that meet at that angle, and a trip round the inside of their corner."""
    x, y = 80 * math.cos(math.radians(degrees)), 80 * math.sin(math.radians(degrees))
    places = {"a": (80, 0), "corner": (0, 0), "b": (x, y)}
    nodes = "".join(f'<node id="{id}" x="{x}" y="{y}"/>' for id, (x, y) in places.items())
    edges = "".join(
        f'<edge id="{start}-{end}" from="{start}" to="{end}" numLanes="{lanes}"/>'
        for far in "ab"
        for start, end in ((far, "corner"), ("corner", far))
    )
    sources = write(f"<nodes>{nodes}</nodes>", "n.xml"), write(f"<edges>{edges}</edges>", "e.xml")
    path = write("", "hairpin.net.xml")
    sumo_program("netconvert", "-n", sources[0], "-e", sources[1], "--no-turnarounds", "-o", path)
    ego = {"lane": "a-corner_0", "s": 30, "speed": 2.4}
    goal = {"sections": [{"lane": "corner-b_0", "start": 20, "end": 30}]}
    return lw.make_scenario(path, vehicles=1, ego=ego, goal=goal)


@pytest.mark.parametrize("lanes", [1, 2])
@pytest.mark.parametrize("degrees", [45, 60, 75])
def test_careful_and_smooth_actions_get_round_an_acute_corner(write, degrees, lanes):
    scenario = hairpin(write, degrees, lanes)
    rolling = lw.LearnedBehavior(lambda _: [0], "scene", "smooth")
    for behavior in (lw.load_behavior("careful"), rolling):
        assert finish(scenario, behavior, 0).outcome == "success"
