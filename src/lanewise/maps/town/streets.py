"""The lanes of a street, side by side along its axis, and all that lies on them."""

import itertools
import math
from random import Random
from typing import NamedTuple

import numpy as np

from lanewise.common.checks import Floats
from lanewise.maps.lane import Stretch
from lanewise.maps.paths import Line
from lanewise.maps.signals import StopLine
from lanewise.maps.town.axis import chord_length, ease
from lanewise.maps.town.connectors import STOP_LINE_GAP
from lanewise.maps.town.draft import Draft, DraftLane
from lanewise.maps.town.lights import crosswalk_lights
from lanewise.maps.town.plan import Arm
from lanewise.maps.town.street_design import BAY_TAPER, FLARE_LENGTH, Span, StreetDesign

_LORRY_SWING, _CAR_SWING = 52.0, 11.0  # m²; a lane in a bend is wider by this over the radius
# m; lorries get through a gentle bend on any street, and have to pass each other there
_TIGHTEST_FOR_LORRIES, _GENTLE_RADIUS = 18.0, 60.0
_LEAST_WIDENING = 0.1  # m
_BEND_TAPER = 18  # m
_SHIFT_WIDENING = 0.45  # m, where lanes shift sideways for a turn lane
_TAPER_STEPS = 5
_PARKED_FROM_KERB = 1.1  # m to a car's centre
_PAVEMENT = 1.0  # m beyond the kerb, where people wait


class _Piece(NamedTuple):
    """A lane, and the place on the street's axis of each of its points."""

    lane: DraftLane
    places: Floats

    def covers(self, place: float) -> bool:
        return bool(self.places.min() <= place <= self.places.max())

    def stretch(self, span: Span) -> Stretch:
        """The part of the lane that lies beside a span of the axis."""
        order = 1 if self.places[0] < self.places[-1] else -1
        ends = np.interp(span, self.places[::order], self.lane.distances[::order]).tolist()
        return min(ends), max(ends)


def build_street(draw: Random, draft: Draft, design: StreetDesign) -> Line:
    """Adds the street to the draft and its lanes to its arms, and returns its outline."""
    places = _places(design)
    center, normals = design.axis.poses(places)
    width = _lane_width(design, places)
    pieces, kerbs = {}, []
    for arm in design.street.arms:
        offsets = _border_offsets(design, arm, places, width)
        borders = center + (-normals if arm.end else normals) * offsets
        pieces[arm] = _lanes(design, arm, places, borders)
        draft.lanes += [piece.lane for piece in pieces[arm]]
        kerbs.append(borders[-1])

    def across(place: float) -> tuple[complex, complex]:
        start, end = (complex(np.interp(place, places, kerb)) for kerb in kerbs)
        return start, end

    if parking := design.parking:
        piece = [each for each in pieces[parking.arm] if each.covers(parking.span[0])][-1]
        offset = _PARKED_FROM_KERB - (design.street.road.lane_width + parking.widening) / 2
        draft.parking.append((piece.lane.id, *piece.stretch(parking.span), offset))
    if design.crosswalk is not None:
        _add_crosswalk(draw, draft, design, design.crosswalk, across(design.crosswalk), pieces)
    for start, end in map(across, design.crossing_places):
        beyond = _PAVEMENT * (end - start) / abs(end - start)
        draft.crossing_places.append((start - beyond, end + beyond))
    return np.concatenate([kerbs[0], kerbs[1][::-1]])


def _widenings(design: StreetDesign) -> list[tuple[float, float, float]]:
    """From where to where each lane is wider, and by how many metres."""
    tightest = _TIGHTEST_FOR_LORRIES if design.street.road.takes_lorries else _GENTLE_RADIUS
    swing = _LORRY_SWING if design.axis.least_radius > tightest else _CAR_SWING
    shifts = [
        (min(taper), max(taper), _SHIFT_WIDENING)
        for arm, taper in design.turn_tapers.items()
        if arm.has_centre_turn_lane and design.street.road.takes_lorries
    ]
    return shifts + [
        (math.floor(start), math.ceil(end), swing / radius)
        for start, end, radius in design.axis.bends
        if swing / radius > _LEAST_WIDENING
    ]


def _places(design: StreetDesign) -> Floats:
    """Where the borders have points: many in bends and tapers, and none along plain straights."""
    tapers = [*design.turn_tapers.values(), *design.drop_tapers.values()]
    for arm in design.street.arms:
        if arm.flare:
            tapers.append((design.before(arm, FLARE_LENGTH), design.before(arm, 0)))
    for start, end, _ in _widenings(design):
        tapers += [(start - _BEND_TAPER, start), (end, end + _BEND_TAPER)]
    if design.parking and design.parking.widening:
        start, end = design.parking.span
        tapers += [(start - BAY_TAPER, start), (end, end + BAY_TAPER)]
    divided = [(*span, _TAPER_STEPS) for span in tapers] + [
        (start, end, math.ceil((end - start) / max(round(chord_length(radius)), 1)))
        for start, end, radius in design.axis.bends
    ]
    found = {round(a + (b - a) * k / steps) for a, b, steps in divided for k in range(steps + 1)}
    if design.limit_change:
        found.add(round(design.limit_change[0]))
    length = design.axis.length
    return np.array([0, *sorted(each for each in found if 0 < each < length - 1), length])


def _lane_width(design: StreetDesign, places: Floats) -> Floats:
    extra = np.zeros(len(places))
    for start, end, widening in _widenings(design):
        within = ease(places, start - _BEND_TAPER, start) * ease(places, end + _BEND_TAPER, end)
        extra = np.maximum(extra, widening * within)
    for arm in design.street.arms:
        # The junction was made for the flare, so a bend's widening has to end before it.
        near = ease(places, design.before(arm, FLARE_LENGTH), design.before(arm, 0))
        extra += (arm.flare - extra) * near
    return design.street.road.lane_width + extra


def _border_offsets(design: StreetDesign, arm: Arm, places: Floats, width: Floats) -> Floats:
    """(lanes + 1, places): metres to the right of the axis, as seen on the way to `arm`."""
    inner, widths = np.full(len(places), arm.inner_border), [width] * arm.lanes
    if not (arm.lanes and arm.other.lanes):  # a one-way street widens to both sides
        inner *= width / arm.road.lane_width
    if design.parking and design.parking.arm is arm:
        start, end = design.parking.span
        within = ease(places, start - BAY_TAPER, start) * ease(places, end + BAY_TAPER, end)
        widths[-1] = width + design.parking.widening * within
    if arm.has_lane_drop:
        widths[-1] = width * ease(places, *design.drop_tapers[arm])
    for owner, taper in design.turn_tapers.items():
        opened = ease(places, *taper)
        inner += owner.inner_shifts[owner is not arm] * opened
        if owner is arm:
            turn_lane = [width * opened]
            widths = arm.has_centre_turn_lane * turn_lane + widths
            widths += arm.has_kerb_turn_lane * turn_lane
    return np.cumsum([inner, *widths], axis=0)


def _lanes(design: StreetDesign, arm: Arm, places: Floats, borders: Line) -> list[_Piece]:
    """The lanes towards an arm, from the middle outwards. They are cut where the limit changes."""
    street, length, order = design.street, design.axis.length, 1 if arm.end else -1
    spans: list[Span] = [(0, length)] * (len(borders) - 1)
    for index, is_turn_lane in ((0, arm.has_centre_turn_lane), (-1, arm.has_kerb_turn_lane)):
        if is_turn_lane:
            spans[index] = design.turn_tapers[arm][0], design.before(arm, 0)
    if arm.has_lane_drop:
        spans[-1] = design.before(arm.other, 0), design.drop_tapers[arm][0]
    sections = [(0.0, length, street.road.speed_limit)]
    if design.limit_change:
        cut, limit = design.limit_change
        sections = [(0, cut, street.road.speed_limit), (cut, length, limit)]

    rows: list[dict[int, _Piece]] = []
    for number, (start, end, limit) in enumerate(sections[::order]):
        rows.append(row := {})
        for index, span in enumerate(spans):
            own = np.flatnonzero(
                (places >= max(start, min(span))) & (places <= min(end, max(span)))
            )
            if len(own := own[::order]) > 1:
                id = f"{street.id}/{'ab'[1 - arm.end]}{number}/{index}"
                lane = DraftLane(id, borders[index, own], borders[index + 1, own], limit)
                row[index] = _Piece(lane, places[own])
        _link_abreast(design, arm, [*row.values()])
    for before, after in itertools.pairwise(rows):
        for index in before.keys() & after.keys():
            before[index].lane.successors.append(after[index].lane.id)
    for lanes, row, at in ((arm.other.leaving, rows[0], arm.other), (arm.arriving, rows[-1], arm)):
        lanes += [each.lane for each in row.values() if each.covers(design.before(at, 0))]
    return [piece for row in rows for piece in row.values()]


def _link_abreast(design: StreetDesign, arm: Arm, row: list[_Piece]) -> None:
    """Makes neighbours of lanes that lie side by side, and paints their solid lines."""
    for inner, outer in itertools.pairwise(row):
        inner.lane.right, outer.lane.left = outer.lane.id, inner.lane.id
        if span := design.solid_between_lanes.get(arm):
            inner.lane.solid_right.append(inner.stretch(span))
            outer.lane.solid_left.append(outer.stretch(span))
    # The centre line belongs to the innermost lane, which changes where a turn lane opens.
    low, high = -math.inf, math.inf
    for piece in row[: 1 + arm.has_centre_turn_lane]:
        for span in design.solid_centre:
            if (start := max(min(span), low)) < (end := min(max(span), high)):
                piece.lane.solid_left.append(piece.stretch((start, end)))
        low, high = (low, piece.places[0]) if arm.end else (piece.places[0], high)


def _add_crosswalk(
    draw: Random,
    draft: Draft,
    design: StreetDesign,
    place: float,
    ends: tuple[complex, complex],
    pieces: dict[Arm, list[_Piece]],
) -> None:
    """It has lights on a wide or fast street, and sometimes on another."""
    street, width = design.street, draw.uniform(3, 4.5)
    own = {arm: [each for each in pieces[arm] if each.covers(place)] for arm in pieces}
    limit = max(each.lane.speed_limit for arm in own for each in own[arm])
    if max(street.road.lanes) == 1 and limit < 55 / 3.6 and draw.random() < 0.8:
        draft.crosswalks.append((*ends, width, None))
        return
    light, walk = crosswalk_lights(draw, street.id, abs(ends[1] - ends[0]), limit)
    draft.lights += [light, walk]
    draft.crosswalks.append((*ends, width, walk.id))
    for piece in itertools.chain(*own.values()):
        s = piece.stretch((place, place))[0] - width / 2 - STOP_LINE_GAP
        draft.stop_lines.append(StopLine(piece.lane.id, s, "light", light=light.id))
