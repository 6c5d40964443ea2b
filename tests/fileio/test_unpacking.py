"""Files that are packed, in another encoding, or of a format that is not read."""

import bz2
import gzip
import io
import lzma
import pickle
import re
import sqlite3
import tarfile
import zipfile

import pytest
from map_files import commonroad, lanelet, needs_lanelet2, opendrive, osm, road
from recording_files import moving_obstacle, recording, track_file

import lanewise as lw
from lanewise.common.checks import InputError
from lanewise.fileio.documents import LARGEST_DOCUMENT
from lanewise.fileio.reading import LARGEST_FILE

ROAD = commonroad(lanelet(1, length=400))


@pytest.fixture
def save(tmp_path):
    def save(data, name):
        (path := tmp_path / name).write_bytes(data)
        return path

    return save


@pytest.fixture
def pack(save):
    return lambda text, name: save(gzip.compress(text.encode()), name)


def start_of(scenario, seed=0):
    world = scenario.world(seed)
    return {id: list(world.state(id)) for id in world.vehicle_ids}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (opendrive(road(1, length=400)), "a.xodr"),
        (recording(10, 60), "a.xml"),
        pytest.param(osm(), "a.osm", marks=needs_lanelet2),
        ('format = 1\nname = "merging"', "a.toml"),
        ('{"format": 1, "name": "merging"}', "a.json"),
    ],
    ids=lambda each: each[-6:],
)
def test_a_packed_file_is_the_same_scene(write, pack, tmp_path, text, name):
    packed = pack(text, f"{name}.GZ")
    in_folder = start_of(lw.make_scenario(tmp_path))
    wanted = start_of(lw.make_scenario(write(text, name)))
    assert start_of(lw.make_scenario(packed)) == in_folder == wanted
    assert start_of(lw.make_scenario(pack(text, name))) == wanted  # whatever its name says
    assert start_of(lw.make_scenario(write(text, f"{name}.gz"))) == wanted


def test_packed_tracks_on_a_packed_map(write, pack, tmp_path):
    tracks, map = pack(track_file(10), "tracks.csv.gz"), pack(ROAD, "road.xml.gz")
    found = [start_of(lw.make_scenario(each, map=map)) for each in (tracks, tmp_path)]
    plain = lw.make_scenario(write(track_file(10), "plain.csv"), map=write(ROAD))
    assert found == [start_of(plain)] * 2
    with pytest.raises(InputError, match="a track file needs its map"):
        lw.make_scenario(tracks)


@pytest.mark.parametrize(
    ("name", "largest"),
    [("a.xodr.gz", LARGEST_FILE), ("a.csv.gz", LARGEST_FILE), ("a.json.gz", LARGEST_DOCUMENT)],
)
def test_the_limit_holds_for_the_unpacked_bytes(write, save, name, largest):
    blanks = gzip.compress(b" " * 10**6) * (largest // 10**6 + 1)  # members follow each other
    fields = {"map": write(ROAD)} if "csv" in name else {}
    with pytest.raises(InputError, match=rf"{name}: .*at most (200|16) MB"):
        lw.make_scenario(save(gzip.compress(b"<OpenDRIVE>") + blanks, name), **fields)


def test_a_damaged_packed_file_is_named(save):
    data = gzip.compress(ROAD.encode())
    for damaged in (data[:-20], data[:-8] + bytes(8), data[:10] + b"\xff" * 30):
        with pytest.raises(InputError, match=r"a\.xml\.gz: a damaged gzip file"):
            lw.make_scenario(save(damaged, "a.xml.gz"))


@pytest.mark.parametrize(
    ("encoding", "declared", "word"),
    [
        ("utf-8-sig", None, "Straße"),
        ("utf-16", None, "Straße"),
        ("utf-16", "UTF-8", "Straße"),  # an editor has saved it anew
        ("utf-8", "utf-16", "Straße"),  # as .NET writes it from a string
        ("utf-16-be", "UTF-16BE", "Straße"),
        ("utf-32", "UTF-32", "Straße"),
        ("cp1252", "windows-1252", "Œuvre"),
        ("koi8-r", "KOI8-R", "улица"),
        ("shift_jis", "Shift_JIS", "表参道"),
        ("gbk", "GBK", "长安街"),
        ("big5", "Big5", "中山路"),
        ("euc-kr", "EUC-KR", "세종로"),
    ],
)
def test_any_encoding_of_xml(save, tmp_path, encoding, declared, word):
    declaration = f"<?xml version='1.0' encoding='{declared}'?>" if declared else ""
    comment = f"<!-- {word * 2000} -->"
    text = declaration + comment + commonroad(lanelet(word, length=400), moving_obstacle(7, 10))
    save(gzip.compress(text.encode(encoding)), "b.xml.gz")
    scenario = lw.make_scenario(save(text.encode(encoding), "a.xml"))
    assert (scenario.name, scenario.map.lanes[0].id) == ("recording", word)
    assert start_of(lw.make_scenario(tmp_path), seed=1) == start_of(scenario)
    with pytest.raises(InputError, match=f"well-formed XML in <leftBound> of lanelet {word}"):
        lw.load_map(save(text[: text.index("<point>")].encode(encoding), "cut.xml"))


def test_a_stray_byte_does_no_harm_in_a_name_but_spoils_a_number(save):
    text = opendrive(road(1, attributes='name="Straße"'))
    assert len(lw.load_map(save(text.encode("latin-1"), "a.xodr")).lanes) == 2
    with pytest.raises(InputError, match="hdg must be a number"):
        lw.load_map(save(text.replace('hdg="0"', 'hdg="0°"').encode("latin-1"), "a.xodr"))


def test_an_entity_is_refused_in_any_encoding(save):
    text = '<!DOCTYPE x [<!ENTITY e "ha">]><OpenDRIVE>&e;</OpenDRIVE>'
    with pytest.raises(InputError, match="entity declarations"):
        lw.load_map(save(gzip.compress(text.encode("utf-16")), "a.xodr.gz"))


def zipped(name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, ROAD)
    return buffer.getvalue()


def tarred():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("road.xml"))
    return buffer.getvalue()


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table lanes (id)")
    data = connection.serialize()
    connection.close()
    return data


FOREIGN = [
    ("a.zip", zipped("road.xml"), "a zip archive"),
    ("a.csv", zipped("[Content_Types].xml"), "an office document"),
    ("a.tar.gz", tarred(), "a tar archive"),
    ("a.osm.bz2", bz2.compress(ROAD.encode()), "compressed with bzip2"),
    ("a.xml.xz", lzma.compress(ROAD.encode()), "compressed with xz"),
    ("a.pkl", pickle.dumps([1]), "a Python pickle"),
    ("a.gpkg", database(), "an SQLite database"),
    ("a.shp", (9994).to_bytes(4) + bytes(96), "a shapefile"),
    ("a.pb", b"\n\x052020a\x12", "a Protocol Buffers file"),
    ("a.tfrecord-00000-of-01000", b"\x10\x27" + bytes(30), "a TFRecord file"),
    ("a.osm.pbf", b"\0\0\0\x0d\n\tOSMHeader", "plain OpenStreetMap data"),
    (
        "a.osm",
        b'<osm><node id="1"/><way id="2"><tag k="highway"/></way></osm>',
        "plain OpenStreetMap",
    ),
    ("a.geojson", b'{"type": "FeatureCollection", "features": []}', "GeoJSON"),
    ("a.json", b'{"name": "roads", "type": "FeatureCollection"}', "GeoJSON"),
    ("a.xodr", b"\n<!DOCTYPE html>\n<html lang=en><br>", "a web page"),
    ("a.xodr", b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
    ("a.edg.xml", b"<edges/>", "a SUMO plain XML file"),
    ("a.netccfg", b"<netconvertConfiguration/>", "a SUMO configuration"),
]


@pytest.mark.parametrize(("name", "content", "words"), FOREIGN, ids=[each[0] for each in FOREIGN])
def test_a_format_that_is_not_read_is_named(write, save, name, content, words):
    fields = {"map": write(ROAD)} if name.endswith(".csv") else {}
    path = save(content, name)
    for read in (lw.load_map, lambda path: lw.make_scenario(path, **fields)):
        with pytest.raises(InputError, match=f"{re.escape(name)}: it is {words}.* does not read"):
            read(path)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("argoverse2/*/log_map*.json", "an Argoverse map"),
        ("commonroad-set/solutions/*.xml", "a CommonRoad solution"),
        ("sumo/*/*.rou.xml", "a SUMO route file"),
        ("sumo/**/*.trips.xml.gz", "a SUMO route file"),
    ],
)
def test_real_files_of_other_formats_are_named(data, pattern, words):
    paths = sorted(data.glob(pattern))
    assert paths
    for path in paths[:10]:
        with pytest.raises(InputError, match=f"{re.escape(path.name)}: it is {words}"):
            lw.make_scenario(path)
