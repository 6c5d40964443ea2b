// How fast the careful driver goes on a free road.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// What the limits, the bends and its route allow `lead` metres further on, in m/s.
float speed_allowed(const World& world, int slot, float lead);

}  // namespace lanewise
