"""Maps from files."""

import functools

import numpy as np

from lanewise.common.checks import InputError
from lanewise.fileio.cached_reading import read_cached
from lanewise.fileio.files import PathLike
from lanewise.fileio.foreign import refuse_foreign_root
from lanewise.fileio.reading import Omissions, naming, reading
from lanewise.fileio.unpacking import plain_suffix
from lanewise.fileio.xml import parse_xml, peek_root
from lanewise.maps.commonroad import is_static, read_lanelets
from lanewise.maps.lanelet2.reader import read_lanelet2
from lanewise.maps.map import Map
from lanewise.maps.opendrive.reader import read_opendrive
from lanewise.maps.sharing import MAP_CODEC, without_signals
from lanewise.maps.signals import SignalChoice
from lanewise.maps.sumo import read_configuration, read_sumo

ROOT_TAGS = ("OpenDRIVE", "commonRoad", "osm", "net")


def load_map(
    path: PathLike,
    *,
    header_offset: bool = False,
    origin: tuple[float, float] | None = None,
    signals: bool = True,
) -> Map:
    """Read an OpenDRIVE, CommonRoad, Lanelet2 or SUMO file, whichever its content shows it to be.

    The file may be packed with gzip. One `UserWarning` names whatever it holds that changes driving
    and is ignored, and the faulty elements that were left out or repaired. What is read is kept in
    the disk cache, and files with the same lanes give the same `Map` object.

    Args:
        path: the file. A .sumocfg stands for its network, with its additional files' programs.
        header_offset: OpenDRIVE only. Apply the header's <offset> to the coordinates.
        origin: Lanelet2 only. The latitude and longitude in degrees at which x points east and
            y north, both from 0.
        signals: False leaves out traffic lights, stop lines, crosswalks and solid lines, and what
            OpenDRIVE's signs say about speed and priority.

    Raises:
        ValueError: the file cannot be read. The message names the file, the element and the cause.
    """
    with reading(path) as omissions:
        return read_map(path, omissions, header_offset, origin, bool(signals))


def read_map(
    path: PathLike,
    omissions: Omissions,
    header_offset: bool,
    origin: tuple[float, float] | None,
    signals: SignalChoice,
) -> Map:
    read = functools.partial(_read_file, path, omissions, header_offset, origin, signals)
    if plain_suffix(path) == ".sumocfg":  # the cache would miss edits of the files it names
        return read()
    # The text of an array has too few digits to tell all origins apart.
    place = origin.tolist() if isinstance(origin, np.ndarray) else origin
    return read_cached(path, ("map", header_offset, place, signals), read, MAP_CODEC, omissions)


def _read_file(
    path: PathLike,
    omissions: Omissions,
    header_offset: bool,
    origin: tuple[float, float] | None,
    signals: SignalChoice,
) -> Map:
    tag, is_configuration = peek_root(path), plain_suffix(path) == ".sumocfg"
    if tag not in ROOT_TAGS and not is_configuration:
        refuse_foreign_root(tag)
        raise InputError(
            f"the root element is <{tag}>, not <OpenDRIVE>, <commonRoad>, <osm> or <net>"
        )
    if header_offset and tag != "OpenDRIVE":
        raise InputError("header_offset is only for OpenDRIVE files")
    if origin is not None and tag != "osm":
        raise InputError("origin is only for Lanelet2 files")
    if tag == "net" or is_configuration:
        map = read_sumo(path, omissions) if tag == "net" else read_configuration(path, omissions)
        return map if signals else without_signals(map)
    root = parse_xml(path)
    if tag == "OpenDRIVE":
        return read_opendrive(root, omissions, header_offset, bool(signals))
    if tag == "osm":
        return read_lanelet2(root, omissions, origin, signals)
    for obstacle in filter(is_static, root):
        omissions.add("static obstacles", obstacle.get("id", ""))
    return read_lanelets(root, omissions, bool(signals))


def root_tag(path: PathLike) -> str:
    """The name of an XML file's root element, from its first bytes."""
    with naming(path):
        return peek_root(path)
