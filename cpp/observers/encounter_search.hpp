// The vehicles that may cross or join the route, by whichever branch, and who has priority.
//
// It follows from the map, the lights and what can be seen. The drivers' own settlement of the
// right of way holds their routes, and is not read.
#pragma once

#include "observers/observer.hpp"

namespace lanewise {

// The observing vehicle's priority, as its feature.
inline constexpr float kGivesWay = -1, kTakesTurns = 0, kGoesFirst = 0.5f, kOtherHasRed = 1;

// All the conflicts with one vehicle at one junction, taken together.
struct SeenEncounter {
  int slot = kNone;
  Stretch own, its;
  float gap_after = 0, gap_before = 0;  // m to spare if the observer goes after it, or before it
  float priority = 0;
  bool joins = false;  // by every branch

  bool adjoins(const SeenEncounter& more) const {
    constexpr float kOneJunction = 10;  // m between two conflicts
    const auto apart = [](Stretch a, Stretch b) { return max(a.entry - b.exit, b.entry - a.exit); };
    return slot == more.slot && max(apart(own, more.own), apart(its, more.its)) < kOneJunction;
  }

  void include(const SeenEncounter& more) {
    own = {min(own.entry, more.own.entry), max(own.exit, more.own.exit)};
    its = {min(its.entry, more.its.entry), max(its.exit, more.its.exit)};
    gap_after = min(gap_after, more.gap_after);
    gap_before = min(gap_before, more.gap_before);
    priority = min(priority, more.priority);
    joins &= more.joins;
  }
};

using SeenEncounters = BoundedList<SeenEncounter, 32>;

SeenEncounters find_encounters(const RouteView& view);

}  // namespace lanewise
