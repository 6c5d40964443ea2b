"""The moments of an episode that cost points, in words."""

from collections.abc import Iterable
from typing import NamedTuple

from lanewise.benchmark.score import TOLERANCES, Values


class _Kind(NamedTuple):
    part: str  # of the score
    metric: str  # that it counts for
    text: str  # in which {other} is the other party, and {value} the event's figure


def _collision(is_own_fault: bool, why: str) -> _Kind:
    verdict = "The ego is at fault" if is_own_fault else "The ego is not at fault"
    text = f"Collision with {{other}} at {{value:.1f}} m/s. {verdict}: {why}."
    return _Kind("lawful" if is_own_fault else "progress", "collision", text)


def _discomfort(metric: str, name: str, unit: str) -> dict[str, _Kind]:
    return {metric: _Kind("comfort", metric, f"The {name} reaches {{value:.2f}} {unit}.")}


# By the names that `cpp/measuring/` gives them.
_KINDS = {
    "hit_standing": _collision(True, "the other was standing"),
    "hit_with_front": _collision(True, "it hit the other with its front"),
    "hit_between_lanes": _collision(True, "it was not within one lane"),
    "hit_minded": _collision(True, "the other was in its way"),
    "was_hit_standing": _collision(False, "it was standing"),
    "was_hit_from_behind": _collision(False, "it was hit from behind"),
    "was_hit_in_lane": _collision(False, "it was hit in the side while within its lane"),
    "was_hit": _collision(False, "the other was not in its way"),
    "crash_past_goal": _Kind(
        "lawful",
        "crash_past_goal",
        "The ego reaches the goal, but would hit {other} {value:.2f} s later at full braking.",
    ),
    "offroad": _Kind("lawful", "offroad", "The ego leaves the road."),
    "impossible": _Kind("lawful", "impossible", "The ego moves as no car could."),
    "red_light": _Kind("lawful", "red_lights", "The ego runs a red light at {value:.1f} m/s."),
    "missed_stop": _Kind("lawful", "missed_stops", "The ego passes a stop sign without stopping."),
    "solid_line": _Kind("lawful", "solid_lines", "The ego crosses a solid line."),
    "timeout": _Kind("progress", "timeout", "The episode ends before the goal is reached."),
    "close_call": _Kind("margin", "close_calls", "The ego is {value:.2f} s from hitting {other}."),
    "tailgating": _Kind("margin", "tailgating", "The ego follows {other} at {value:.2f} s."),
    "speeding": _Kind("speed", "speeding", "The ego is {value:.1f} m/s over the limit."),
    **_discomfort("max_acceleration", "acceleration", "m/s²"),
    **_discomfort("max_braking", "braking", "m/s²"),
    **_discomfort("max_lateral_acceleration", "lateral acceleration", "m/s²"),
    **_discomfort("max_jerk", "jerk", "m/s³"),
    **_discomfort("max_longitudinal_jerk", "longitudinal jerk", "m/s³"),
    **_discomfort("max_yaw_rate", "yaw rate", "rad/s"),
    **_discomfort("max_yaw_acceleration", "yaw acceleration", "rad/s²"),
    "forced_braking": _Kind(
        "courtesy", "forced_braking", "The ego makes {other} brake at {value:.1f} m/s²."
    ),
    "person_cut_off": _Kind(
        "courtesy", "people_cut_off", "The ego does not give way to {other} on a crosswalk."
    ),
    "weaving": _Kind("courtesy", "weaves", "The ego weaves from side to side."),
    "straddling": _Kind(
        "courtesy", "straddling", "The ego has been out of its lane for {value:.1f} s."
    ),
}


class Event(NamedTuple):
    time: float  # s since the episode began
    kind: str
    other_id: int | None
    value: float

    @property
    def part(self) -> str:
        """The part of the score that it cost."""
        return _KINDS[self.kind].part

    @property
    def metric(self) -> str:
        """The name of the metric that it counts for."""
        return _KINDS[self.kind].metric

    @property
    def text(self) -> str:
        other = "the road's edge" if self.other_id is None else f"road user {self.other_id}"
        return _KINDS[self.kind].text.format(other=other, value=self.value)


def costly_events(found: Iterable[tuple[float, str, int, float]], values: Values) -> list[Event]:
    """In order of time. A meter also tells the worst moment of what stays within its tolerance."""
    events = []
    for time, kind, other, value in sorted(found):
        part, metric, _ = _KINDS[kind]
        if (values.get(metric) or 0) > TOLERANCES.get(part, {}).get(metric, -1):
            events.append(Event(round(time, 6), kind, None if other < 0 else other, value))
    return events
