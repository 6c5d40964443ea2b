"""Towns that are kept in the disk cache."""

from lanewise.fileio.cache import Entry, cache_folder, read_entry, write_entry
from lanewise.fileio.cached_reading import reader_key
from lanewise.maps.sharing import restore_map, store_map
from lanewise.maps.town.generator import Side, Town, generate_town


def cached_town(seed: int, *, side: Side | None = None, cramped: bool = False) -> Town:
    """The same as `generate_town`, which only has to be called the first time."""
    if cache_folder() is None:
        return generate_town(seed, side=side, cramped=cramped)
    key = reader_key("town", seed, side, cramped)
    if entry := read_entry(key):
        digest, drawn_side, parking = entry.fields
        if map := restore_map(digest):
            return Town(
                map, drawn_side, [tuple(each) for each in parking], entry.numbers.reshape(-1, 4)
            )
    town = generate_town(seed, side=side, cramped=cramped)
    fields = [store_map(town.map), town.side, town.parking]
    write_entry(key, Entry(fields, town.crossing_places.ravel()))
    return town
