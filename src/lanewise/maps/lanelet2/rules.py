"""Speed limits and right of way."""

from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions
from lanewise.maps import speeds
from lanewise.maps.lanelet2.elements import Elements, Lanelet, members, tags_of
from lanewise.maps.right_of_way import GIVES_WAY, GOES_FIRST

_LIMIT_TAGS = ("speed_limit:vehicle:car", "speed_limit:vehicle", "speed_limit")
_BY_SUBTYPE = {"highway": speeds.MOTORWAY, "play_street": speeds.WALKING_PACE}
_BARE_SIGNS = {"de274": speeds.SLOW_STREET}  # as the library has it


def speed_limit(lanelet: Lanelet, elements: Elements, omissions: Omissions) -> float:
    """m/s, by the first that can be read of its signs, its tags and its kind of road."""
    for id in members(lanelet.element, "relation", "regulatory_element"):
        if id not in elements.relations:
            place = f"lanelet {lanelet.id}: relation {id}"
            omissions.add("references to what the file lacks", place)
        elif tags_of(rule := elements.relations[id]).get("subtype") == "speed_limit":
            with omissions.skipping("speed limits", f"relation {id}"):
                return _posted_limit(rule, elements)
    tags = tags_of(lanelet.element)
    for key in (each for each in _LIMIT_TAGS if each in tags):
        with omissions.skipping("speed limits", f"lanelet {lanelet.id}"):
            return speeds.parse_limit(tags[key], f"<tag> {key}", "km/h")
    usual = speeds.RURAL if tags.get("location") == "nonurban" else speeds.TOWN
    return _BY_SUBTYPE.get(tags.get("subtype", ""), usual)


def priorities(elements: Elements) -> dict[str, int]:
    """By lanelet id. One that both yields and goes first lies between the others."""
    rules = [
        each
        for each in elements.relations.values()
        if tags_of(each).get("subtype") == "right_of_way"
    ]
    yielding, leading = (
        {id for rule in rules for id in members(rule, "relation", role)}
        for role in ("yield", "right_of_way")
    )
    return {
        id: GIVES_WAY * (id in yielding) + GOES_FIRST * (id in leading) for id in elements.lanelets
    }


def _posted_limit(rule: Element, elements: Elements) -> float:
    """By the code of the sign that the rule refers to, or by the rule's own `sign_type`."""
    signs = [elements.ways[id] for id in members(rule, "way", "refers") if id in elements.ways]
    found = [tags_of(each).get("subtype") for each in signs[:1]] + [tags_of(rule).get("sign_type")]
    codes = [each for each in found if each]
    for code in codes:
        if limit := speeds.of_german_sign(code.removeprefix("de")):
            return limit
        if code[0].isdigit():
            return speeds.parse_limit(code, "the sign's", "km/h")
    for code in codes:
        if code in _BARE_SIGNS:
            return _BARE_SIGNS[code]
    raise InputError(f"the sign {codes[0]} tells no speed" if codes else "it names no sign")
