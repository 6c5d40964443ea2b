"""One `Map` object for all scenes with the same lanes, in memory and in the disk cache."""

import dataclasses
import functools
import hashlib
import weakref
from collections.abc import Iterable

import shapely

from lanewise.fileio.cache import Entry, read_entry, write_entry
from lanewise.fileio.cached_reading import Codec, reader_key
from lanewise.maps.lane import Lane, pack_lanes, unpack_lanes
from lanewise.maps.map import Map, MapParts
from lanewise.maps.signals import NO_SIGNALS, Signals
from lanewise.maps.surface import Area

_maps: weakref.WeakValueDictionary[str, Map] = weakref.WeakValueDictionary()  # by lanes' digest


def shared_map(
    lanes: Iterable[Lane],
    signals: Signals = NO_SIGNALS,
    surface: Area | None = None,
    *,
    may_widen: bool = False,
    has_heavy_traffic: bool = False,
) -> Map:
    """The map of these parts that is in use already, or else a new one. See `MapParts`.

    A `surface` takes the place of the lanes' own.
    """
    extent = hashlib.sha256(surface.wkb).hexdigest() if surface else ""
    return _shared(MapParts(tuple(lanes), signals, may_widen, has_heavy_traffic, extent), surface)


def for_heavy_traffic(map: Map) -> Map:
    """The same roads, with conflicts that allow for lorries and buses."""
    parts, surface = map.parts()
    return _shared(parts._replace(has_heavy_traffic=True), surface)


def with_signals(map: Map, added: Signals) -> Map:
    """The same roads with more signals. A light takes the place of the map's own of that id."""
    parts, surface = map.parts()
    lines, crosswalks, lights = parts.signals
    replaced = {light.id for light in added.lights}
    signals = Signals(
        [*lines, *added.stop_lines],
        [*crosswalks, *added.crosswalks],
        [*(light for light in lights if light.id not in replaced), *added.lights],
    )
    return _shared(parts._replace(signals=signals), surface)


@functools.lru_cache(maxsize=16)  # the cases of a test share a few speeds
def with_speed_limit(map: Map, limit: float) -> Map:
    """The same roads, with one limit in m/s on all lanes."""
    parts, surface = map.parts()
    lanes = [dataclasses.replace(lane, speed_limit=limit) for lane in parts.lanes]
    return _shared(parts._replace(lanes=lanes), surface)


def without_signals(map: Map) -> Map:
    """The same roads without lights, signs, crosswalks and solid lines."""
    parts, surface = map.parts()
    lanes = [
        dataclasses.replace(lane, solid_left=(), solid_right=())
        if lane.solid_left or lane.solid_right
        else lane
        for lane in parts.lanes
    ]
    return _shared(parts._replace(lanes=lanes, signals=NO_SIGNALS), surface)


def store_map(map: Map) -> str:
    """Put a map into the disk cache. Returns the digest by which `restore_map` finds it."""
    parts, surface = map.parts()
    digest = _digest(entry := _packed(parts))
    if read_entry(key := reader_key("lanes", digest)) is None:
        write_entry(key, Entry([*entry.fields, shapely.to_wkb(surface, hex=True)], entry.numbers))
    return digest


def restore_map(digest: str) -> Map | None:
    """It is None if the map is neither in use nor in the disk cache."""
    if map := _maps.get(digest):
        return map
    if (entry := read_entry(reader_key("lanes", digest))) is None:
        return None
    rows, signals, *options, surface = entry.fields
    area = shapely.from_wkb(bytes.fromhex(surface))
    assert isinstance(area, shapely.Polygon | shapely.MultiPolygon)
    parts = MapParts(unpack_lanes(rows, entry.numbers), Signals.from_data(signals), *options)
    return _maps.setdefault(digest, Map.build(parts, area))


MAP_CODEC = Codec[Map](lambda map: Entry(store_map(map)), lambda entry: restore_map(entry.fields))


def _shared(parts: MapParts, surface: Area | None = None) -> Map:
    if not parts.lanes:
        return Map(())  # raises
    digest = _digest(_packed(parts))
    return _maps.get(digest) or _maps.setdefault(digest, Map.build(parts, surface))


def _packed(parts: MapParts) -> Entry:
    lanes, signals, *options = parts
    rows, numbers = pack_lanes(lanes)
    return Entry([rows, signals.to_data(), *options], numbers)


def _digest(entry: Entry) -> str:
    return hashlib.sha256(entry.to_bytes()).hexdigest()
