// Collisions, and leaving the road.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Tests every pair of vehicles and records new collisions. Says whether the ego is in one now.
bool detect_collisions(World& world);

// Whether any part of a vehicle is outside the drivable area.
bool is_off_road(const World& world, int slot);

}  // namespace lanewise
