import collections
import json
import math
import re

import numpy as np
import pytest

import lanewise as lw
from lanewise.common.checks import InputError
from lanewise.recordings.tracks import read_tracks

MAP = lw.Map([lw.Lane.from_center("road", [(0, 0), (100, 0)], 4, speed_limit=10)])
HEADER = "track_id,frame_id,timestamp_ms,agent_type,x,y,vx,vy,psi_rad,length,width"
ROWS = [
    "7,5,500,car,1.5,0.25,3,-4,0.1,4.5,1.8",
    "7,7,700,car,2.5,0.25,-6,0,0.2,4.5,1.8",
    "9,9,900,truck,30.5,0,0,0,0,12,2.5",
]
PLAIN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.fixture
def read(write):
    return lambda text, **options: read_tracks(write(text, "tracks.csv"), MAP, **options)


def test_real_files_match_their_expected_values(data):
    paths = sorted((data / "tracks").glob("*.csv"))
    assert paths
    for path in paths:
        expected = json.loads(path.with_suffix(".expected.json").read_text())
        vehicles = {each.id: each for each in read_tracks(path, MAP).vehicles}
        times = np.concatenate([each.states[:, 0] for each in vehicles.values()]) * 1000
        assert len(vehicles) == expected["num_tracks"]
        kinds = collections.Counter(
            "car" if each.is_motor_vehicle else "other" for each in vehicles.values()
        )
        assert kinds == expected["tracks_by_type"]
        assert len(times) == expected["num_rows"] - expected["num_duplicate_rows"]
        assert times.min() == pytest.approx(expected["first_timestamp_ms"])
        assert times.max() == pytest.approx(expected["last_timestamp_ms"])
        for sample in expected["samples"]:
            vehicle = vehicles[sample["track_id"]]
            [row] = vehicle.states[vehicle.states[:, 0] == sample["timestamp_ms"] / 1000]
            wanted = [sample[name] for name in ("length", "width", "x", "y", "psi_rad")]
            speed = math.hypot(sample["vx"], sample["vy"])
            assert [vehicle.length, vehicle.width, *row[1:]] == pytest.approx([*wanted, speed])


SPELLINGS = {
    "plain": PLAIN,
    "byte order mark and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "capitals": PLAIN.upper(),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "quotes and spaces": re.sub(r"[^,\n]+", r' "\g<0>"', PLAIN),
    "title and empty rows": "Tracks, site 3\n\n" + PLAIN.replace("\n", "\n,,,\n\n"),
    "columns reversed": "\n".join(",".join(row.split(",")[::-1]) for row in PLAIN.splitlines()),
    "rows reversed": "\n".join([HEADER, *ROWS[::-1]]),
    "the heading under SinD's name": PLAIN.replace("psi_rad", "yaw_rad"),
    "joined to itself": PLAIN * 2,
    "ids as floats": PLAIN.replace("\n7,", "\n7.0,"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_however_it_is_saved(read, spelling):
    map, dt, (car, truck), problems, *_ = read(SPELLINGS[spelling])
    assert (map, dt, problems) == (MAP, 0.1, ())
    assert (car[:3], truck[:3], truck.is_motor_vehicle) == ((7, 4.5, 1.8), (9, 12, 2.5), True)
    assert car.states.tolist() == [[0.5, 1.5, 0.25, 0.1, 5], [0.7, 2.5, 0.25, 0.2, 6]]


def test_pedestrians_keep_their_heading_while_they_stand(read):
    rows = [
        f"P{id},{time},pedestrian/bicycle,0,0,0,{vy}"
        for id in (10, 2)
        for time, vy in [(0, 0), (40, id), (80, 0)]
    ]
    recording = read("\n".join(["track_id,timestamp_ms,agent_type,x,y,vx,vy", *rows]))
    assert recording.dt == 0.04
    assert [(each.id, each.states[1, 4]) for each in recording.vehicles] == [(1, 2), (2, 10)]
    for each in recording.vehicles:
        assert (each.length, each.width, each.is_motor_vehicle) == (0.6, 0.6, False)
        np.testing.assert_allclose(each.states[:, 3], math.pi / 2)


def test_named_tracks_are_numbered_after_the_others(read):
    vehicles = read(PLAIN + "P7,5,500,pedestrian/bicycle,1,2,0,1,,,").vehicles
    assert [(each.id, each.is_motor_vehicle) for each in vehicles] == [
        (7, True),
        (9, True),
        (10, False),
    ]


def test_one_of_several_cases_must_be_chosen(read):
    text = f"case_id,{HEADER}\n1.0,{ROWS[0]}\n2.0,{ROWS[1]}\n"
    with pytest.raises(InputError, match="line 3, column case_id: the file holds 2 cases"):
        read(text)
    with pytest.raises(InputError, match="no row has the case 3"):
        read(text, case=3)
    assert read(text, case=2).vehicles[0].states[:, 0].tolist() == [0.7]


BAD_FILES = {
    "no header with a column track_id": "",
    "no row below the header": HEADER,
    "line 1: the header needs one column y": PLAIN.replace(",y,", ",north,"),
    "line 1: the header needs one column x": PLAIN.replace(",vx,", ",X,"),
    "line 4 has 9 cells, and the header 11": PLAIN[:-8],
    "line 2 has 12 cells": PLAIN.replace("1.5", "1,5"),
    "line 3, column x: it must be a number, not 'n/a'": PLAIN.replace(",2.5,0.25", ",n/a,0.25"),
    "line 2, column x: it must be finite": PLAIN.replace("1.5", "inf"),
    "line 4, column length: it must be above 0": PLAIN.replace(",12,", ",-12,"),
    "line 4, column length: a vehicle needs a length": PLAIN.replace(",12,", ",,"),
    "line 5, column x: it contradicts line 2": PLAIN + ROWS[0].replace("1.5", "1.6"),
    "line 5, column track_id: it must be like 7 or P7": PLAIN + "Total" + ROWS[0][1:],
    "timestamp_ms: it must be finite and within": PLAIN.replace(",500,", ",1700000000000000,"),
    "timestamp_ms: it seems to hold seconds": re.sub(r",(\d)00,", r",1700000000.\1,", PLAIN),
    "500 and 1700000000900 are not on the same": PLAIN.replace(",900,", ",1700000000900,"),
    "line 3, column x: '2.5' has a point": PLAIN.replace(",", ";").replace("1.5", "1,5"),
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_a_bad_file(read, words):
    with pytest.raises(InputError, match=rf"tracks\.csv: .*{re.escape(words)}"):
        read(BAD_FILES[words])


def test_another_encoding_is_named(tmp_path):
    path = tmp_path / "tracks.csv"
    path.write_text(PLAIN, encoding="utf-16")
    with pytest.raises(InputError, match=r"tracks\.csv: not UTF-8"):
        read_tracks(path, MAP)


@pytest.mark.parametrize("separator", [",", " ", "    "])
def test_cells_are_counted_whatever_separates_them(read, monkeypatch, separator):
    text = PLAIN.replace(",", separator)
    monkeypatch.setenv("LANEWISE_CACHE", "off")
    monkeypatch.setattr("lanewise.recordings.table.MOST_CELLS", 44)
    read(text)
    monkeypatch.setattr("lanewise.recordings.table.MOST_CELLS", 43)
    with pytest.raises(InputError, match="at most 43 cells"):
        read(text)


def test_unix_times_count_from_the_first(read):
    _, dt, (car, truck), *_ = read(re.sub(r",(\d00),", r",1113433136\1,", PLAIN))
    assert (dt, car.states[:, 0].tolist(), truck.states[0, 0]) == (0.1, [0, 0.2], 0.4)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("7,6,600,car,,,0,0,0,4.5,1.8", "rows without a time or a position (line 5)"),
        ("8,6,600,car,NaN,0,0,0,0,4.5,1.8", "rows without a time or a position (line 5)"),
        ("9,10,1000,truck,30.5,0,0,0,0,0,0", "impossible sizes (line 5)"),
    ],
)
def test_an_odd_row_is_named_and_the_rest_is_read(read, row, words):
    for _ in ("read", "from the cache"):
        with pytest.warns(UserWarning, match=rf"tracks\.csv: ignored {re.escape(words)}"):
            car, truck = read(PLAIN + row).vehicles
        assert (car.states[:, 1].tolist(), truck[:3]) == ([1.5, 2.5], (9, 12, 2.5))
