// How the drive of a vehicle that has not collided ends.
#pragma once

#include "world/contacts.hpp"

namespace lanewise {

inline bool has_arrived(const World& world, int slot, const Goal& goal) {
  const Vehicles& vehicles = world.vehicles;
  const bool in_section = goal.contains(vehicles.place(slot)) && vehicles.cos_error[slot] > 0;
  return (in_section || !goal.needs_section()) &&
         goal.is_reached(in_section, vehicles.box(slot), vehicles.speed[slot], world.time);
}

// `goal` may be null.
inline Outcome judge(const World& world, int slot, const Goal* goal, double time_limit) {
  if (is_off_road(world, slot)) return Outcome::kOffroad;
  if (goal && has_arrived(world, slot, *goal)) {
    return world.time > time_limit + kTimeTolerance ? Outcome::kTimeout : Outcome::kSuccess;
  }
  return world.time > time_limit - kTimeTolerance ? Outcome::kTimeout : Outcome::kRunning;
}

}  // namespace lanewise
