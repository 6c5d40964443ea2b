"""One `Map` object for all scenes with the same lanes, in memory and in the disk cache."""

import hashlib
import weakref
from collections.abc import Iterable, Sequence

import shapely

from lanewise.fileio.cache import Entry, read_entry, write_entry
from lanewise.fileio.cached_reading import Codec, reader_key
from lanewise.maps.lane import Lane, pack_lanes, unpack_lanes
from lanewise.maps.map import Map

_maps: weakref.WeakValueDictionary[str, Map] = weakref.WeakValueDictionary()  # by lanes' digest


def shared_map(lanes: Iterable[Lane], may_widen: bool = False) -> Map:
    """The map of these lanes that is in use already, or else a new one."""
    lanes = tuple(lanes)
    if not lanes:
        return Map(lanes)  # raises
    digest = _digest(lanes, may_widen)
    return _maps.get(digest) or _maps.setdefault(digest, Map.build(lanes, may_widen))


def store_map(map: Map) -> str:
    """Put a map into the disk cache. Returns the digest by which `restore_map` finds it."""
    lanes, may_widen, surface = map.parts()
    digest = _digest(lanes, may_widen)
    if read_entry(key := reader_key("lanes", digest)) is None:
        rows, numbers = pack_lanes(lanes)
        write_entry(key, Entry([rows, may_widen, shapely.to_wkb(surface, hex=True)], numbers))
    return digest


def restore_map(digest: str) -> Map | None:
    """It is None if the map is neither in use nor in the disk cache."""
    if map := _maps.get(digest):
        return map
    if (entry := read_entry(reader_key("lanes", digest))) is None:
        return None
    rows, may_widen, surface = entry.fields
    area = shapely.from_wkb(bytes.fromhex(surface))
    assert isinstance(area, shapely.Polygon | shapely.MultiPolygon)
    return _maps.setdefault(digest, Map.build(unpack_lanes(rows, entry.numbers), may_widen, area))


MAP_CODEC = Codec[Map](lambda map: Entry(store_map(map)), lambda entry: restore_map(entry.fields))


def _digest(lanes: Sequence[Lane], may_widen: bool) -> str:
    rows, numbers = pack_lanes(lanes)
    return hashlib.sha256(Entry([rows, may_widen], numbers).to_bytes()).hexdigest()
