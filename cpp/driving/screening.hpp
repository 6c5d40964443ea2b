// Few drivers ever want to change lanes, so a vector loop first finds those who might.
#pragma once

#include <array>

#include "world/world.hpp"

namespace lanewise {

// For the vector of slots from `first` on: whether MOBIL favours a neighbouring lane, going by the
// next vehicles in the lane order alone.
std::array<int, kVectorWidth> screen_lane_changes(const World& world, int first);

}  // namespace lanewise
