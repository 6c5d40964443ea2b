// Moving recorded vehicles.
//
// A reactive one stays on its recorded path and never runs ahead of its schedule, but falls
// behind it to avoid whoever is off the script. Undisturbed, it moves exactly as recorded.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// How many of a recording's vehicles a world has to hold at once.
int slots_needed(const Recording& recording);

// After each of these, the lane order must be refreshed.

// Puts on the road those that are there when the episode begins.
void start_replay(World& world);

// Moves them through the sub-step that ends at `end_time`, and lets them come and go.
void replay(World& world, double end_time);

}  // namespace lanewise
