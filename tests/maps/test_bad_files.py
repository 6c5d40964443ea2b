"""Files of which nothing can be used. Each error names the file and the place in it."""

import os
import re

import pytest
from map_files import commonroad, cubic, geometry, lane, lanelet, opendrive, road, section

import lanewise as lw
from lanewise.common.checks import InputError
from lanewise.fileio.reading import LARGEST_FILE
from lanewise.maps.loading import root_tag

GOOD = opendrive(road(7))
ENTITIES = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(9))
WIDE_SECTION = section(*(lane(-k, cubic("width", 1)) for k in range(1, 51)))

FILES = {
    "not well-formed XML: no element found": "",
    "not well-formed XML in <planView> of road 7": GOOD[: GOOD.index("hdg")],
    "<!ENTITY e0>: entity declarations": f"<!DOCTYPE x [{ENTITIES}]><OpenDRIVE>&e9;</OpenDRIVE>",
    "<!ENTITY file>": '<!DOCTYPE x [<!ENTITY file SYSTEM "other.xml">]><osm>&file;</osm>',
    "encoding cannot be read": '<?xml version="1.0" encoding="runes"?>' + GOOD,
    "the root element is <svg>": "<svg/>",
    "no lane to drive on": opendrive(road(7, section(lane(-1, type="sidewalk")))),
    "road 7: <geometry> x must be finite": opendrive(road(7, x="nan")),
    "road 7: <geometry> hdg must be a number, not '1,5'": opendrive(road(7, heading="1,5")),
    "road 7: <geometry> has no <line>": opendrive(road(7, shape="<bezier/>")),
    "road 7: <arc> curvature is missing": opendrive(road(7, shape="<arc/>")),
    "road 7: <geometry> length times curvature": opendrive(road(7, shape='<arc curvature="1e6"/>')),
    "road 7: <geometry> length must be finite": opendrive(road(7, length=1e300)),
    "road 7: <geometry> s and length": opendrive(road(7, plan=geometry(length=1e8))),
    "road 7: <geometry> s is 0, but": opendrive(road(7, plan=geometry() + geometry(x=300))),
    "road 7: <laneSection> s must lie on": opendrive(road(7, section(lane(-1), s=500))),
    "road 7: <lane> -1 has neither": opendrive(road(7, section(lane(-1, "")))),
    "road 7: <right> may hold at most": opendrive(road(7, section(*map(lane, range(-99, 0))))),
    "'7/0/-1' is wider than 50 m": opendrive(road(7, section(lane(-1, cubic("width", 3, d=1))))),
    "at most 100 km across": opendrive(road(7), road(8, x=1e8)),
    "at most 150,000 lanes": opendrive(road(7, WIDE_SECTION * 3001)),
    "need over 5,000,000 points": opendrive(
        road(7, cubic("laneOffset", 0, d=1) + WIDE_SECTION, length=90_000)
    ),
    "must be 2018b or 2020a, not '2017a'": commonroad(lanelet(1), version="2017a"),
    "lanelet 1: <x> of <point> must be finite": commonroad(lanelet(1, x=float("inf"))),
    "lanelet 1: <lanelet> has no <leftBound>": commonroad('<lanelet id="1"/>'),
}


@pytest.mark.parametrize("words", FILES)
def test_a_bad_file(write, words):
    with pytest.raises(InputError, match=rf"input\.xml: .*{re.escape(words)}"):
        lw.load_map(write(FILES[words]))


def test_what_is_missing_huge_or_no_file(tmp_path, write):
    huge = write(GOOD)
    os.truncate(huge, LARGEST_FILE + 1)  # sparse
    for path, words in ((tmp_path / "none", "No such"), (huge, "200 MB"), (tmp_path, "not a file")):
        with pytest.raises(InputError, match=f"{re.escape(str(path))}: .*{words}"):
            lw.load_map(path)


def test_an_option_of_another_format(write):
    with pytest.raises(InputError, match="origin is only for Lanelet2"):
        lw.load_map(write(GOOD), origin=(48, 11))
    with pytest.raises(InputError, match="header_offset is only for OpenDRIVE"):
        lw.load_map(write(commonroad(lanelet(1))), header_offset=True)


def test_the_root_tag_needs_only_the_start_of_a_file(write):
    text = f'<!-- {"licence " * 500} --><a:commonRoad xmlns:a="urn:roads">{"<lanelet>" * 5000}'
    assert root_tag(write(text)) == "commonRoad"
