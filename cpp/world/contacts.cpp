#include "world/contacts.hpp"

#include <algorithm>

namespace lanewise {

namespace {

void record(Collisions& collisions, std::int64_t first, std::int64_t second) {
  const std::array pair{min(first, second), max(first, second)};
  const auto end = collisions.pairs.begin() + collisions.count;
  if (end != collisions.pairs.end() && std::find(collisions.pairs.begin(), end, pair) == end) {
    collisions.pairs[collisions.count++] = pair;
  }
}

inline void bound_bodies(Vehicles& vehicles) {
  for_each_slot(vehicles.slots, [&](int slot) {
    const Bounds bounds = vehicles.box(slot).bounds();
    vehicles.west[slot] = vehicles.present(slot) ? bounds.low.x : kInfinity;
    vehicles.east[slot] = bounds.high.x;
    vehicles.south[slot] = bounds.low.y;
    vehicles.north[slot] = bounds.high.y;
  });
}

inline bool bounds_meet(const Vehicles& vehicles, int a, int b) {
  return (vehicles.west[a] < vehicles.east[b]) & (vehicles.west[b] < vehicles.east[a]) &
         (vehicles.south[a] < vehicles.north[b]) & (vehicles.south[b] < vehicles.north[a]);
}

}  // namespace

LANEWISE_VECTORISED bool detect_collisions(World& world) {
  Vehicles& vehicles = world.vehicles;
  bound_bodies(vehicles);
  bool ego_collides = false;
  // Broad phase: one vector of vehicles at a time, against every later vehicle.
  for (int first = 0; first < vehicles.slots; first += kVectorWidth) {
    int meetings[kVectorWidth] = {};  // a vehicle always meets itself
    for (int other = first; other < vehicles.slots; ++other) {
      for_each_slot(kVectorWidth,
                    [&](int k) { meetings[k] += bounds_meet(vehicles, first + k, other); });
    }
    if (std::ranges::max(meetings) < 2) continue;
    for (int slot = first; slot < first + kVectorWidth; ++slot) {
      if (meetings[slot - first] < 2) continue;
      for (int other = slot + 1; other < vehicles.slots; ++other) {
        if (bounds_meet(vehicles, slot, other) &&
            overlap(vehicles.box(slot), vehicles.box(other))) {
          record(world.collisions, vehicles.id[slot], vehicles.id[other]);
          ego_collides |= slot == world.ego || other == world.ego;
        }
      }
    }
  }
  return ego_collides;
}

bool is_off_road(const World& world, int slot) {
  const Vehicles& vehicles = world.vehicles;
  const Map& map = *world.map;
  const Box box = vehicles.box(slot);
  if (map.edges().touch(box)) return true;
  // The body is wholly on the road or wholly off it. Deep in a lane, there is no need to ask which.
  const bool deep_in_lane =
      map.within_lane({vehicles.place(slot), vehicles.offset[slot], {}}, -0.25f);
  return !deep_in_lane && !map.edges().enclose(box.center);
}

}  // namespace lanewise
