// How fast the careful driver goes on a free road.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// In m/s.
struct AllowedSpeeds {
  float for_road;  // its limits, and the lane changes on it
  float for_bends;
};

// What is allowed `lead` metres further on.
AllowedSpeeds speeds_allowed(const World& world, int slot, float lead);

}  // namespace lanewise
