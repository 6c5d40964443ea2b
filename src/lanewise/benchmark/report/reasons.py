"""Why an episode is worth a look: a kind of failure, lost points, or a low score."""

from typing import NamedTuple

from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.events import Event
from lanewise.benchmark.score import PARTS, points_lost


class Reason(NamedTuple):
    name: str
    title: str
    outcome: str = ""  # the one that such episodes have, unless they can have any
    metric: str = ""  # the value that is above 0 in such episodes, if any tells them
    unless: str = ""  # the value that is not
    part: str = ""  # of the score, if it is the loss of points to that

    @property
    def is_failure(self) -> bool:
        return not self.part and self != LOW_SCORE

    def holds_for(self, episode: EpisodeResult) -> bool:
        return (
            self.outcome in ("", episode.outcome)
            and (not self.metric or bool(episode.values.get(self.metric)))
            and not episode.values.get(self.unless)
        )

    def event_in(self, episode: EpisodeResult) -> Event | None:
        """The gravest that shows it, or the first of those. `Episode.eventFor` does the same."""
        if self == LOW_SCORE:
            lost = points_lost(episode.values)
            return _LOSSES[max(lost, key=lost.__getitem__)].event_in(episode)
        own = (
            each
            for each in episode.events
            if each.part == self.part or each.metric == (self.outcome or self.metric)
        )
        return min(own, key=lambda each: _GRAVITY.get(each.metric, len(REASONS)), default=None)


LOW_SCORE = Reason("score", "Score")  # it holds for all, so that every behavior has a replay
_LOSSES = {
    part: Reason(part, part.capitalize(), metric=f"lost_{part}", part=part) for part in PARTS
}

# The gravest first.
REASONS = [
    Reason("at_fault", "Collision, at fault", "collision", "at_fault"),
    Reason("offroad", "Off road", "offroad"),
    Reason("error", "Error", "error"),
    Reason("not_at_fault", "Collision, not at fault", "collision", unless="at_fault"),
    Reason("timeout", "Timeout", "timeout"),
    Reason("impossible", "Impossible motion", metric="impossible"),
    Reason("crash_past_goal", "Crash past the goal", metric="crash_past_goal"),
    Reason("red_light", "Red light", metric="red_lights"),
    Reason("missed_stop", "Missed stop", metric="missed_stops"),
    Reason("solid_line", "Solid line", metric="solid_lines"),
    *_LOSSES.values(),
    LOW_SCORE,
]
_GRAVITY = {each.outcome or each.metric: number for number, each in [*enumerate(REASONS)][::-1]}
