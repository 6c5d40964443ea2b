"""Behaviors on real maps, in the traffic and on the trips that each map's scenario draws.

    python perf/real_maps.py OUT --behaviors generalist careful --maps held-out

The maps are those under $LANEWISE_DATA. The recipe of `generalist` was worked out with the maps
called `tuning` in view, and without a look at those called `held-out`.
"""

import argparse
import os
import warnings
from pathlib import Path

import lanewise as lw

MAPS = {
    "tuning": [
        "opendrive/4way_intersection.xodr",
        "opendrive/DR_DEU_Merging_MT_v01_centered.xodr",
        "opendrive/Town01.xodr",
        "opendrive/fabriksgatan.xodr",
        "opendrive/highway_example_with_merge_and_split.xodr",
        "opendrive/round_highway.xodr",
        "opendrive/simple_3way_intersection_lht.xodr",
        "opendrive/two_plus_one.xodr",
        "signals/opendrive/CrossingComplex8Course.xodr",
        "signals/opendrive/Town01_signals.xodr",
        "signals/opendrive/XCrossStopAllWay.xodr",
        "signals/opendrive/multi_intersections.xodr",
        "signals/lanelet2/autoware_test_map.osm",
        "signals/lanelet2/mapping_example.osm",
        "sumo/bologna_acosta_persontrips/acosta_peds.net.xml",
        "sumo/cologne1/cologne1.net.xml",
        "sumo/fokr_bs_demo/fokr_bs_demo/fokr_bs.net.xml.gz",
        "sumo/ingolstadt1/ingolstadt1.net.xml",
    ],
    "held-out": [
        "opendrive/MONAEast.xodr",
        "opendrive/Town04.xodr",
        "opendrive/soderleden.xodr",
        "signals/opendrive/Roundabout8Course.xodr",
        "signals/opendrive/Town10HD.xodr",
        "signals/lanelet2/autoware_right_hand.osm",
        "signals/lanelet2/sind_tianjin.osm",
        "sumo/cologne8/cologne8.net.xml",
        "sumo/ingolstadt21/ingolstadt21.net.xml",
    ],
}
COLUMNS = ("success_rate", "at_fault_rate", "offroad_rate", "comfortable_rate", "clean_rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--behaviors", nargs="+", default=["generalist", "careful"])
    parser.add_argument("--maps", choices=MAPS, default="held-out")
    parser.add_argument("--episodes", type=int, default=100, help="on each map")
    parser.add_argument("--time-limit", type=float, default=60)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # of what the readers leave out

    paths = [Path(os.environ["LANEWISE_DATA"]) / each for each in MAPS[arguments.maps]]
    scenarios = {
        each.name: lw.make_scenario(each, time_limit=arguments.time_limit) for each in paths
    }
    rows = lw.run_benchmark(
        scenarios, arguments.behaviors, arguments.out, episodes=arguments.episodes
    )
    print("Map", "Behavior", "Score", *COLUMNS, sep=" | ")
    for behavior in dict.fromkeys(row["behavior"] for row in rows):
        own = [row for row in rows if row["behavior"] == behavior]
        means = {key: sum(row[key] for row in own) / len(own) for key in ("score", *COLUMNS)}
        for row in [*own, means | {"scenario": "All"}]:
            shares = (f"{row[key]:.1%}" for key in COLUMNS)
            print(row["scenario"], behavior, f"{row['score']:.1f}", *shares, sep=" | ")


if __name__ == "__main__":
    main()
