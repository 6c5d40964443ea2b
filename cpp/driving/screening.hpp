// Few drivers ever want to change lanes. A vector loop finds those who may.
#pragma once

#include <array>

#include "world/world.hpp"

namespace lanewise {

// For the vector of slots from `first` on: whether MOBIL favours a neighbouring lane, going by the
// next vehicles in the lane order alone.
std::array<int, kVectorWidth> glance_aside(const World& world, int first);

}  // namespace lanewise
