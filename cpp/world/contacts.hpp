// Collisions, and leaving the road.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// For two road users whose bodies have overlapped on one level. If that is a collision, it is
// recorded and ends their missions.
void note_contact(World& world, int slot, int other);

// Notes every pair of road users that overlap now.
//
// Each one that is flagged as `may_collide` is tested against all others. That covers every pair,
// because the rest are well inside lanes that overlap no other, and at a distance from their
// leaders. On a network, the list of near pairs spares most of these tests.
void detect_collisions(World& world);

// Whether any part of a vehicle is outside the drivable area.
bool is_off_road(const World& world, int slot);

}  // namespace lanewise
