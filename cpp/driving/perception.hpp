// What rule-based drivers watch out for.
#pragma once

#include "driving/idm.hpp"
#include "world/corridor.hpp"

namespace lanewise {

// Drivers wait this far short of a dead end, which leaves them the room to pull out.
inline constexpr float kPullOutRoom = 5;  // m

inline Obstacle as_obstacle(const Vehicles& vehicles, Neighbour leader) {
  if (!leader) return {};
  return {leader.gap, vehicles.lane_speed[leader.slot], -vehicles.acceleration[leader.slot]};
}

inline Obstacle dead_end(const World& world, int slot, Place place) {
  return {world.map->room(place) - world.vehicles.nose[slot] - kPullOutRoom};
}

// Only courteous drivers react to a car that is merely heading for their lane.
inline int heeded_claims(const Vehicles& vehicles, int slot) {
  return kBody | kSignal | kDrift * vehicles.yields[slot];
}

// These two fill the columns that `drive` turns into accelerations and steering.

// Serves background drivers who merely cruise behind the next in their lane, and marks every
// other vehicle as alert. What lies past a lane's end is left to the survey. Also marks those that
// are exposed to a collision.
void glance_ahead(World& world);

// Serves one vehicle, whatever its situation.
void look_closely(World& world, int slot);

}  // namespace lanewise
