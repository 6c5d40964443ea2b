"""Whatever SUMO's generator makes can be driven. perf/drivability.py tries many more."""

import pytest
from networks import LONGEST_WAIT, drive_alone, generate, run_traffic

pytest.importorskip("sumo")
pytestmark = pytest.mark.filterwarnings("ignore:.*ignored:UserWarning")

SEEDS = range(12)  # each of the three layouts, as a SUMO network and in OpenDRIVE


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    return [generate(seed, folder) for seed in SEEDS]


@pytest.mark.slow
def test_a_lone_driver_finishes_its_routes(networks):
    outcomes = [outcome for path in networks for outcome, *_ in drive_alone(path, 20)]
    assert len(outcomes) == 20 * len(SEEDS)
    assert outcomes.count("success") >= 0.99 * len(outcomes)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_traffic_neither_collides_nor_locks_up(networks, seed):
    world, longest = run_traffic(networks[seed])
    assert world.collisions == []
    assert max(longest.values()) < LONGEST_WAIT
