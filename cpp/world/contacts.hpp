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
// leaders; or they are background cars that were last found to be out of each other's reach.
void detect_collisions(World& world);

// Whether any part of a vehicle is outside the drivable area.
bool is_off_road(const World& world, int slot);

// On a network, lists who could touch whom in the next `period` seconds. Background traffic is
// then checked against that list alone.
void list_near_pairs(World& world, float period);

// Whether a road user keeps within what that list allows for.
inline bool is_predictable(const RoadUsers& users, int slot) {
  return users.is_background(slot) | (users.control[slot] >= Control::kCoasting);
}

}  // namespace lanewise
