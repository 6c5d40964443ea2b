// When rule-based drivers change lanes: MOBIL (Kesting, Treiber and Helbing, 2007), and merging
// into the first safe gap on the way to the goal.
#pragma once

#include "driving/lane_needs.hpp"

namespace lanewise {

// Whether a driver is far enough through its last lane change to begin another.
bool is_ready_to_change(const World& world, int slot);

// Runs `perceive` for the drivers who need it, and lets all begin or abandon lane changes in the
// sub-step that ends at `end_time`. They decide in turn, each seeing the signals of those before
// it, so that no two take the same gap.
//
// Background drivers weigh a change once a second, unless their lane ends. Others do at every
// sub-step.
void choose_lanes(World& world, double end_time);

// Whether a change to `side` would be over before the lanes part, and in time to give way at the
// next conflict. One who `is_stuck` makes do with less room.
bool has_room_to_change(const Map& map, Place place, int side, float speed, bool is_stuck);

}  // namespace lanewise
