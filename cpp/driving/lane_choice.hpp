// When rule-based drivers change lanes: MOBIL (Kesting, Treiber and Helbing, 2007), and merging
// into the first safe gap on the way to the goal.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Runs `perceive` for the drivers who need it, and lets all begin or abandon lane changes in the
// sub-step that ends at `end_time`. They decide in turn, each seeing the signals of those before
// it, so that no two take the same gap.
//
// Background drivers weigh a change once a second, unless their lane ends. Others do at every
// sub-step.
void choose_lanes(World& world, double end_time);

// Whether a background car is waiting at the end of its lane.
inline bool is_stuck(const World& world, int slot) {
  const RoadUsers& users = world.users;
  return users.near_ending(slot) && users.is_background(slot) && users.speed[slot] < 1 &&
         world.map->room(users.place(slot)) < kChangingRoom;
}

// The side to which a gap-merging driver has to change for the goal, or 0.
int side_towards_goal(const World& world, int slot);

}  // namespace lanewise
