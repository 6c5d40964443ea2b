"""Formats that users have and lanewise does not read, so that an error can name them."""

import re
from typing import NoReturn

from lanewise.common.checks import InputError

_UNPACK = "Unpack it first; only gzip is read as it is"
_MAPS = "Maps are OpenDRIVE, CommonRoad XML, Lanelet2 or SUMO networks"
_TRACKS = "Recordings are CommonRoad XML, or track files in CSV"
_DOWNLOAD = "Download the file that it stands for"
_PROTOBUF = "a Protocol Buffers file"

# Each table gives the format, and what to do.
_BY_FIRST_BYTES = {
    rb"PK\x03\x04.*(\[Content_Types]\.xml|xl/|opendocument)": ("an office document", _TRACKS),
    rb"\xd0\xcf\x11\xe0": ("an office document", _TRACKS),
    rb"PK(\x03\x04|\x05\x06)": ("a zip archive", _UNPACK),
    rb".{257}ustar[\0 ]": ("a tar archive", _UNPACK),
    rb"7z\xbc\xaf": ("a 7z archive", _UNPACK),
    rb"Rar!\x1a": ("a RAR archive", _UNPACK),
    rb"BZh\d1AY": ("compressed with bzip2", _UNPACK),
    rb"\xfd7zXZ": ("compressed with xz", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("compressed with Zstandard", _UNPACK),
    rb"\x1f\x8b": ("compressed with gzip twice", "Unpack it once"),
    rb"PAR1\x15": ("a Parquet file", _TRACKS),
    rb"ARROW1\0": ("an Arrow file", _TRACKS),
    rb"\x89HDF": ("an HDF5 file", _TRACKS),
    rb"\x80[\x02-\x05]": ("a Python pickle", _TRACKS),
    rb"#ROSBAG|\x89MCAP": ("a ROS bag", _TRACKS),
    rb"SQLite format 3": ("an SQLite database or a GeoPackage", _MAPS),
    rb"\0\0\x27\x0a": ("a shapefile", _MAPS),
    rb".{6}OSMHeader": ("plain OpenStreetMap data in PBF", _MAPS),
    rb".{8}serialization::archive": ("a binary Boost archive", "Save a Lanelet2 map as .osm"),
    rb"\x89PNG|\xff\xd8\xff|%PDF-": ("a picture or a PDF", _MAPS),
    rb'[^<\w]*\{.*"type"\s*:\s*"Feature(Collection)?"': ("GeoJSON", _MAPS),
    rb'\s*\{\s*"(pedestrian_crossings|lane_segments|drivable_areas)"': (
        "an Argoverse map",
        "Give the scene's .parquet file as a scenario",
    ),
    rb"(?i:\s*<!doctype html|\s*<html)": ("a web page", _DOWNLOAD),
    rb"version https://git-lfs": ("a Git LFS pointer", _DOWNLOAD),
}
_BY_SUFFIX = {  # for those that begin with nothing in particular
    ".pb": (_PROTOBUF, f"{_MAPS}. {_TRACKS}"),
    ".binpb": (_PROTOBUF, f"{_MAPS}. {_TRACKS}"),
    ".osi": (_PROTOBUF, _TRACKS),
    ".tfrecord": ("a TFRecord file of Protocol Buffers", _TRACKS),
    ".dbf": ("part of a shapefile", _MAPS),
}
_NETWORK = "Give the network's .net.xml"
_NETCONVERT = "Build a .net.xml from it with netconvert"
_BY_ROOT = {
    "OpenSCENARIO": (
        "an OpenSCENARIO file",
        "Give it as a scenario, or else the OpenDRIVE file that it names",
    ),
    "CommonRoadSolution": ("a CommonRoad solution", "Give the scenario that it solves"),
    "routes": ("a SUMO route file", _NETWORK),
    "additional": ("a SUMO additional file", _NETWORK),
    "fcd-export|tripinfos": ("an output of SUMO", _TRACKS),
    r"(\w+C|c)onfiguration": ("a SUMO configuration", _NETWORK),
    "nodes|edges|connections|types|tlLogics": ("a SUMO plain XML file", _NETCONVERT),
    "html": ("a web page", _DOWNLOAD),
    "kml": ("a KML file", _MAPS),
    "gpx": ("a GPX file", _TRACKS),
    "network": ("a MATSim or Vissim network", _NETCONVERT),
}

START_SIZE = 4096  # bytes that tell a format
_ANY_START = re.compile(b"|".join(_BY_FIRST_BYTES), re.DOTALL)


def refuse_foreign_start(start: bytes) -> None:
    if _ANY_START.match(start := start[:START_SIZE]):
        found = next(each for each in _BY_FIRST_BYTES if re.match(each, start, re.DOTALL))
        refuse_format(*_BY_FIRST_BYTES[found])


def refuse_foreign_suffix(suffix: str) -> None:
    if known := _BY_SUFFIX.get(suffix.partition("-")[0]):  # as in .tfrecord-00000-of-01000
        refuse_format(*known)


def refuse_foreign_root(tag: str) -> None:
    for pattern, known in _BY_ROOT.items():
        if re.fullmatch(pattern, tag):
            refuse_format(*known)


def refuse_format(name: str, remedy: str) -> NoReturn:
    raise InputError(f"it is {name}, which lanewise does not read. {remedy}")
