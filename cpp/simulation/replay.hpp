// Moving recorded vehicles.
//
// A reactive one stays on its recorded path and never runs ahead of its schedule, but falls
// behind it to avoid whoever is off the script. Undisturbed, it moves exactly as recorded.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// The most road users that a recording has at once, or only the most motor vehicles.
int most_at_once(const Recording& recording, bool counts_all_kinds);

// How many of a recording's road users a world has to have room for.
int slots_needed(const Recording& recording, bool is_reactive);

// The recording's time at a time of the world.
inline double recording_time(const World& world, double time) {
  return world.traffic().trips[world.trip].recording_start + time;
}

// After each of these, the lane order must be refreshed.

// Puts on the road those that are there when the episode begins.
void start_replay(World& world);

// Moves them through the sub-step that ends at `end_time`, and lets them come and go.
// Returns whether any of them `has_leapt`.
bool replay(World& world, double end_time);

}  // namespace lanewise
