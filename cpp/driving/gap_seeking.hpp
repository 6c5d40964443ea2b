// How the careful driver gets into another lane: which gaps it accepts, and whether it speeds up or
// drops back to come alongside one.
#pragma once

#include "driving/opening.hpp"
#include "world/world.hpp"

namespace lanewise {

inline constexpr float kClosedUpHeadway = 0.65f;  // s that it keeps for the time of a lane change

// For a change that `is_needed`, it makes do with less as its road or its patience runs out.
bool suits_careful_driver(const World& world, int slot, const Opening& there, bool is_needed);

struct GapApproach {
  float acceleration = kInfinity;  // m/s^2 at most
  bool closes_up = false;          // on its own leader, since it has no room to spare beside it
};

// The way to a gap for the next change that it has to make, even before the two lanes adjoin.
GapApproach approach_gap(const World& world, int slot);

}  // namespace lanewise
