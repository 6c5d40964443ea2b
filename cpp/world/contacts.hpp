// Collisions, and leaving the road.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Records every pair of vehicles that overlap, tells their pilots, and says if the ego is in one.
//
// Each exposed vehicle is tested against all others. That covers every pair, because the rest are
// in the clear inside lanes that overlap no other, and at a distance from their leaders; or they
// are background cars that the last survey found out of each other's reach.
bool detect_collisions(World& world);

// Whether any part of a vehicle is outside the drivable area.
bool is_off_road(const World& world, int slot);

}  // namespace lanewise
