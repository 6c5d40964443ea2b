// Stretches of lane that drivers keep out of for a while: where a person crosses, or where a
// vehicle comes the other way. They follow from what can be seen, so they work for any simulator's
// people.
#pragma once

#include "world/corridor.hpp"

namespace lanewise {

inline constexpr float kStrolling = 0.2f;  // m/s from which a person walks

// Begins this update's list with the closures of all people.
void close_for_people(World& world);

// Closes the oncoming lane beside a vehicle, from its tail to `distance` metres before its axle.
void close_oncoming_lane(World& world, int slot, float distance,
                         Urgency urgency = Urgency::kOncoming);

// Calls visit(closure, distance) for those that a vehicle's tail has yet to pass, within `range`
// metres on its way from `from`. The distance is from its front, and negative once that is in.
template <class Visit>
void for_each_closure(const World& world, int slot, Place from, float range, Visit visit) {
  const JunctionState& junctions = world.junctions;
  if (junctions.closures.empty()) return;
  const float nose = world.users.nose[slot], tail = world.users.tail[slot];
  for (int searched = 0; from && -from.s - nose < range && searched < kMostLanesSearched;
       ++searched) {
    for (int k = 0; junctions.may_be_closed(from.lane) && k < std::ssize(junctions.closures); ++k) {
      const Closure& each = junctions.closures[k];
      if (each.lane == from.lane && each.cause != slot && from.s - tail < each.to)
        visit(each, each.from - from.s - nose);
    }
    from = {world.successor(slot, from.lane), from.s - world.map->lane(from.lane).length};
  }
}

}  // namespace lanewise
