"""Whatever SUMO's generator makes can be driven. perf/drivability.py tries many more."""

import pytest
from networks import LONGEST_WAIT, drive_alone, generate, run_traffic

pytest.importorskip("sumo")
pytestmark = pytest.mark.filterwarnings("ignore:.*ignored:UserWarning")

SEEDS = range(12)  # each of the three layouts, as a SUMO network and in OpenDRIVE
AWKWARD = (
    25,  # ways circle blocks that have no place to wait
    196,  # two cars come to stand within the margins of each other's way
    2121,  # a driver has to stop between two lane changes
    3065,  # a gridlock dissolves while a driver is passing another
    3085,  # a turn is so tight that cars would swing across other lanes
)


@pytest.mark.slow
def test_a_lone_driver_finishes_its_routes(tmp_path):
    networks = [generate(seed, tmp_path) for seed in SEEDS]
    outcomes = [outcome for path in networks for outcome, *_ in drive_alone(path, 20)]
    assert len(outcomes) == 20 * len(SEEDS)
    assert outcomes.count("success") >= 0.99 * len(outcomes)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*SEEDS, *AWKWARD])
def test_traffic_neither_collides_nor_locks_up(tmp_path, seed):
    world, longest = run_traffic(generate(seed, tmp_path))
    assert world.collisions == []
    assert max(longest.values()) < LONGEST_WAIT


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(113, id="a kink in a short junction lane"),
        pytest.param(1057, id="a bend straight after a hairpin"),
        pytest.param(1197, id="a goal just before a dead end"),
    ],
)
def test_an_awkward_place_stops_no_route(tmp_path, seed):
    path = generate(seed, tmp_path)
    assert {outcome for outcome, *_ in drive_alone(path, 20)} == {"success"}
