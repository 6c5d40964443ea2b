// What lights, signs and closures change about the right of way.
#include "driving/negotiation.hpp"
#include "driving/stopping.hpp"

namespace lanewise {

// At a conflict that begins `entry` metres ahead of a vehicle.
Precedence Negotiation::precedence_of(int slot, float entry) const {
  const float after_line = entry - junctions_.line_at[slot];
  return after_line > -kLineInside && after_line < kLargestJunction ? junctions_.precedence[slot]
                                                                    : Precedence::kUsual;
}

bool Negotiation::has_priority(const Encounter& with) const {
  const Precedence own = precedence_of(slot_, with.own_entry),
                   its = precedence_of(with.other, with.its_entry);
  return own == its ? with.goes_first : own > its;
}

bool Negotiation::is_barred(const Encounter& with) const {
  return with.its_entry > 0 && junctions_.closed_at[with.other] < with.its_entry + kLineInside;
}

// The seconds of waiting after which the other driver is let in.
float Negotiation::patience_with(const Encounter& with) const {
  const Precedence own = precedence_of(slot_, with.own_entry),
                   its = precedence_of(with.other, with.its_entry);
  if (own == Precedence::kStopSign && its == own) return 0;  // first come, first served
  return own > its ? 2.5f * kPatience : kPatience;
}

// Whether the driver has to stop before a junction, in it, or too soon after it to clear it.
bool Negotiation::is_closed(const Junction& junction) const {
  const float closed_at = junctions_.closed_at[slot_], line_at = junctions_.line_at[slot_];
  if (closed_at > junction.exit + kWaitingPlace) return false;
  if (junction.entry > closed_at - kStopShort) return true;
  // A stop sign inside the junction is driven up to, once the junction is free.
  if (closed_at == line_at && junctions_.precedence[slot_] == Precedence::kStopSign)
    return speed_ > kStandstill || junction.entry > kQueuePlace / 2;
  // Green is too short to waste: a driver goes in, and waits before the people at the far side.
  if (!junctions_.is_closed_by_line[slot_] && line_at < junction.entry + kLineInside &&
      junctions_.precedence[slot_] >= Precedence::kUsual &&
      closed_at > max(junction.entry, line_at) + kQueuePlace) {
    return false;
  }
  // Two lights in a row may never be green together.
  const bool is_second_line = line_at < closed_at && line_at < junction.entry + kLineInside &&
                              junctions_.is_closed_by_line[slot_];
  return !is_second_line && junction.entry > closed_at - 2 * kLineBefore;
}

void Negotiation::give_back_closed_way() {
  float& granted = junctions_.granted[slot_];
  const float closed_at = junctions_.closed_at[slot_];
  if (granted <= closed_at) return;
  const Junction next = junction_beyond(0);
  const bool is_first_line = closed_at == junctions_.line_at[slot_];
  if (is_first_line && junctions_.precedence[slot_] == Precedence::kStopSign &&
      next.entry < closed_at)
    return;
  granted = closed_at;
  if (is_first_line && next.entry < closed_at && next.entry > closed_at - kLineInside &&
      can_stop_within(users_, slot_, next.entry - kStopShort, 3)) {
    granted = min(granted, next.entry - 0.01f);
  }
}

// A driver who was refused a junction waits at its line, from where it still sees the light.
void Negotiation::wait_at_line(const Junction& junction) {
  const float line_at = junctions_.line_at[slot_], stop = line_at - kShortOfLine;
  if (line_at < junction.entry + kShortOfLine && line_at > junction.entry - kLineBefore &&
      line_at > junctions_.granted[slot_] &&
      can_stop_within(users_, slot_, max(stop, line_at / 2), 3)) {
    junctions_.stop_at[slot_] = min(junctions_.stop_at[slot_], stop);
  }
}

}  // namespace lanewise
