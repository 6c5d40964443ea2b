// What rule-based drivers watch out for.
#pragma once

#include "driving/idm.hpp"
#include "world/corridor.hpp"

namespace lanewise {

// Drivers wait this far short of a dead end, which leaves them the room to pull out.
inline constexpr float kPullOutRoom = 5;  // m

inline Obstacle as_obstacle(const Vehicles& vehicles, Neighbour leader) {
  if (!leader) return {};
  return {leader.gap, vehicles.speed[leader.slot] * max(vehicles.cos_error[leader.slot], 0.0f),
          -vehicles.acceleration[leader.slot]};
}

inline Obstacle dead_end(const World& world, int slot, Place place) {
  return {world.map->room(place) - world.vehicles.nose[slot] - kPullOutRoom};
}

// Fills the columns that the vector loop turns into accelerations and steering.
void perceive(World& world);

}  // namespace lanewise
