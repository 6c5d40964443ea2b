"""What the traffic signs of a CommonRoad file say about its lanelets."""

import dataclasses
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from lanewise.fileio.reading import Omissions
from lanewise.maps import speeds
from lanewise.maps.commonroad_elements import words
from lanewise.maps.right_of_way import GIVES_WAY, GOES_FIRST
from lanewise.maps.signals import StopKind

# By country: the signs that set a speed limit, and those that end one.
_SPEED_SIGNS = {
    "DEU": (("274", "274.1"), ("278", "274.2", "282", "311")),
    "USA": (("R2-1",), ()),
    "ARG": (("R15",), ()),
    "BEL": (("C43", "F4a"), ("C45", "C46", "F4b")),
    "ESP": (("r301",), ("r500", "r501")),
    "HRV": (("B31",), ()),
    "FRA": (("B14", "B30"), ("B31", "B33", "B51")),
    "GRC": (("\u03a1-32", "P-32"), ("\u03a1-36", "\u03a1-37", "P-36", "P-37")),  # rho, or as typed
    "RUS": (("3.24", "5.31"), ("3.25", "3.31", "5.32")),
}
_TOWN_SIGN = "310"
_STOP_SIGNS = {"206", "R1-1", "r2"}
_YIELD_SIGNS = {"205", "R1-2", "r1", *_STOP_SIGNS}
_PRIORITY_SIGNS = {"301", "306", "r3"}
_ALL_WAY_SIGNS = {"R1-3", "R1-3P", "R1-4"}  # files have them without the stop sign above
# Codes that mean something else in other countries.
_NATIONAL_KINDS: dict[tuple[str, str], StopKind] = {
    ("BEL", "B5"): "stop",
    ("BEL", "B1"): "yield",
    ("FRA", "AB4"): "stop",
    ("FRA", "AB3a"): "yield",
    ("RUS", "2.5"): "stop",
    ("RUS", "2.4"): "yield",
}


@dataclasses.dataclass
class Rules:
    """What the signs of one lanelet say."""

    limits: list[float] = dataclasses.field(default_factory=list)  # m/s
    enters_town: bool = False
    ends_limit: bool = False
    priority: int = 0

    @property
    def limit(self) -> float | None:
        return min(self.limits, default=speeds.TOWN if self.enters_town else None)


def read_signs(signs: Iterable[Element], country: str, omissions: Omissions) -> Rules:
    """`country` is the file's, such as "DEU"."""
    rules = Rules()
    for sign in signs:
        for element in sign.findall("trafficSignElement"):
            code = element.findtext("trafficSignID", "").strip()
            starts_limit = _starts_limit(code, country)
            if starts_limit:
                with omissions.skipping("speed limits", f"traffic sign {sign.get('id')}"):
                    rules.limits.append(_limit(element, code))
            elif starts_limit is not None:
                rules.ends_limit = True
            elif code == _TOWN_SIGN:
                rules.enters_town = True
            elif code in _YIELD_SIGNS:
                rules.priority = GIVES_WAY
            elif code in _PRIORITY_SIGNS:
                rules.priority = rules.priority or GOES_FIRST
            elif not _kind_of(code, country):
                omissions.add("traffic signs", code)
    return rules


def country_of(root: Element) -> str:
    return root.get("benchmarkID", "").removeprefix("C-")[:3]  # C marks a cooperative scenario


def stop_kind(sign: Element, country: str) -> StopKind | None:
    """Whether a sign tells drivers to stop or to yield."""
    kinds = {_kind_of(code, country) for code in words(sign, "trafficSignElement/trafficSignID")}
    return "stop" if "stop" in kinds else "yield" if "yield" in kinds else None


def _kind_of(code: str, country: str) -> StopKind | None:
    if code in _STOP_SIGNS or code in _ALL_WAY_SIGNS:
        return "stop"
    return "yield" if code in _YIELD_SIGNS else _NATIONAL_KINDS.get((country, code))


def _starts_limit(code: str, country: str) -> bool | None:
    """False if the sign ends a limit, and None if it is not about speed."""
    if code.startswith(("274", "278")):
        code = code.partition("-")[0]
    # Files borrow other countries' signs, but one code can mean two things.
    for starts, ends in (_SPEED_SIGNS.get(country, ((), ())), *_SPEED_SIGNS.values()):
        if code in starts or code in ends:
            return code in starts
    return None


def _limit(element: Element, code: str) -> float:
    value = element.findtext("additionalValue", "").strip()
    if not value and (limit := speeds.of_german_sign(code)):
        return limit
    return speeds.parse_limit(value or None, "<additionalValue>", "m/s")
