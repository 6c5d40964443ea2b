"""The disk cache changes nothing but the time that reading takes."""

import concurrent.futures
import errno
import gc
import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from map_files import commonroad, lanelet
from recording_files import recording, track_file
from scenes import all_states

import lanewise as lw
from lanewise.fileio import cache as disk
from lanewise.recordings import commonroad as reader

pytestmark = pytest.mark.usefixtures("cache")

LENGTH = 417  # m; no other test keeps a map of these lanes in memory


@pytest.fixture
def file(write):
    return write(recording(10, 50, length=LENGTH))


@pytest.fixture
def parsed(monkeypatch):
    """The CommonRoad files that are parsed."""
    paths, parse = [], reader.parse_xml
    monkeypatch.setattr(reader, "parse_xml", lambda path: paths.append(path) or parse(path))
    return paths


def behavior_of(path, **fields):
    """Plain data, so that the map is let go and has to be read again."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        scenario = lw.make_scenario(path, **fields)
    world = scenario.world(1)
    world.step(2)
    lanes = [
        (repr(each), each.left_border.tobytes(), each.elevation.tobytes(), each.width.tobytes())
        for each in world.map.lanes
    ]
    areas = world.map.drivable_area.wkb, world.goal.polygon.wkb
    return [str(each.message) for each in caught], all_states(world).tobytes(), lanes, areas


@pytest.mark.parametrize(
    ("name", "map"),
    [
        ("commonroad/USA_Lanker-1_4_T-1.xml", None),
        ("commonroad/USA_US101-4_1_T-1.xml", None),
        ("opendrive/fabriksgatan.xodr", None),
        (
            "tracks/interaction_dataset_DEU_Merging_dummy_track.csv",
            "opendrive/DR_DEU_Merging_MT_v01_shifted.xodr",
        ),
    ],
)
def test_real_files_give_the_same_bits_and_warnings(data, name, map, monkeypatch):
    fields = {"map": data / map} if map else {}
    with monkeypatch.context() as patch:
        patch.setenv("LANEWISE_CACHE", "off")
        fresh = behavior_of(data / name, **fields)
    assert behavior_of(data / name, **fields) == fresh
    for module in ("maps.loading", "recordings.commonroad"):
        monkeypatch.delattr(f"lanewise.{module}.parse_xml")
    monkeypatch.delattr("lanewise.recordings.tracks.Table")
    assert behavior_of(data / name, **fields) == fresh


def test_a_file_is_parsed_once_whatever_its_name_and_fields(file, parsed):
    lw.make_scenario(lw.make_scenario(file), reactive=True)
    lw.make_scenario(shutil.copy(file, file.with_name("copy.xml")))
    assert parsed == [file]
    assert gc.isenabled()


def test_an_edit_that_keeps_size_and_time_is_noticed(file):
    before, status = lw.make_scenario(file, ego=10).world().state(10), file.stat()
    file.write_text(file.read_text().replace("<x>10</x>", "<x>12</x>"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file.stat().st_size == status.st_size
    assert lw.make_scenario(file, ego=10).world().state(10)[1] == pytest.approx(before[1] + 2)


def test_a_file_that_is_edited_while_it_is_read_leaves_no_wrong_entry(file, monkeypatch):
    text, parse = file.read_text(), reader.parse_xml
    with monkeypatch.context() as patch:
        patch.setattr(
            reader, "parse_xml", lambda path: path.write_text(recording(9)) and parse(path)
        )
        reader.read_commonroad(file)
    file.write_text(text)
    assert len(reader.read_commonroad(file).vehicles) == 2


def test_a_track_file_follows_its_map(write):
    tracks = write(track_file(10), "tracks.csv")
    for length in (100, 200):
        road = write(commonroad(lanelet(1, length=length)))
        assert lw.make_scenario(tracks, map=road).map.lane("1").length == length


def test_another_reader_or_version_reads_again(file, parsed, tmp_path, monkeypatch):
    (code := tmp_path / "package" / "maps" / "reader.py").parent.mkdir(parents=True)
    monkeypatch.setattr(disk, "_PACKAGE", tmp_path / "package")
    try:
        for text, version, reads in [("a", "1", 1), ("a", "1", 1), ("b", "1", 2), ("b", "2", 3)]:
            code.write_text(text)
            monkeypatch.setattr(disk, "VERSION", version)
            disk.code_digest.cache_clear()
            reader.read_commonroad(file)
            assert len(parsed) == reads
    finally:
        disk.code_digest.cache_clear()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, other: b"",
        lambda data, other: data[:-8],
        lambda data, other: data[:-3] + bytes([data[-3] ^ 1]) + data[-2:],
        lambda data, other: data.replace(b"1", b"2"),
        lambda data, other: other,
    ],
    ids=["emptied", "truncated", "a flipped bit", "other digits", "another entry"],
)
def test_damaged_entries_are_healed(file, cache, damage):
    fresh = behavior_of(file)
    entries = {path: path.read_bytes() for path in cache.iterdir()}
    assert len(entries) == 2  # the map's and the recording's
    for path, other in zip(entries, reversed(entries), strict=True):
        path.write_bytes(damage(entries[path], entries[other]))
        assert behavior_of(file) == fresh
        assert {each: each.read_bytes() for each in cache.iterdir()} == entries


def test_reading_goes_on_without_a_usable_folder(file, cache, parsed, monkeypatch, tmp_path):
    def fill_the_disk(path, data):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_the_disk)
        fresh = behavior_of(file)
    assert list(cache.iterdir()) == []
    monkeypatch.chdir(tmp_path)
    for choice in (file / "no folder can be here", "off"):
        monkeypatch.setenv("LANEWISE_CACHE", str(choice))
        assert behavior_of(file) == behavior_of(file) == fresh
    assert len(parsed) == 5
    assert set(tmp_path.rglob("*")) == {file, cache}


def test_readers_never_see_half_of_what_others_write(cache):
    key = disk.make_key("contested")
    disk.write_entry(key, disk.Entry(0, np.zeros(20_000)))

    def write_and_read(number):
        disk.write_entry(key, disk.Entry(number, np.full(20_000, number)))
        entry = disk.read_entry(key)
        return (entry.numbers == entry.fields).all()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_and_read, range(60)))
    assert len(list(cache.iterdir())) == 1


def test_a_full_cache_drops_what_was_used_longest_ago_and_nothing_else(cache, monkeypatch):
    monkeypatch.setattr(disk, "LARGEST_CACHE", 50_000)
    cache.mkdir()
    (notes := cache / "notes.txt").write_text("The user's own. " * 10_000)
    os.utime(notes, (0, 0))
    keys = [disk.make_key(number) for number in range(12)]
    for number, key in enumerate(keys):
        disk.write_entry(key, disk.Entry(number, np.zeros(1200)))
        os.utime(cache / f"{key}.entry", (number, number))
        assert disk.read_entry(keys[0])
    assert [number for number, key in enumerate(keys) if disk.read_entry(key)] == [0, 8, 9, 10, 11]
    assert notes.exists()
