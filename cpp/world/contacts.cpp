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

// The broad phase: whether another body reaches into both strips that `box` spans along its
// axes. It errs only towards yes.
inline bool may_touch(const Box& box, const Vehicles& vehicles, int other) {
  const Vector axle = in_frame(box.direction, vehicles.position(other) - box.center);
  const float reach = max(vehicles.nose[other], vehicles.tail[other]),
              half_width = vehicles.half_width[other];
  const float askew = std::abs(cross(box.direction, vehicles.direction(other)));
  return vehicles.present(other) & (std::abs(axle.x) < box.half_length + reach + half_width) &
         (std::abs(axle.y) < box.half_width + half_width + askew * reach);
}

LANEWISE_VECTORISED void flag_nearby(Vehicles& vehicles, int slot) {
  const Box box = vehicles.box(slot);
  for_each_slot(vehicles.slots,
                [&](int other) { vehicles.scratch[other] = may_touch(box, vehicles, other); });
}

LANEWISE_VECTORISED void spare_the_lonely(Vehicles& vehicles, const Outlook& outlook) {
  for_each_slot(vehicles.slots, [&](int slot) {
    const int exposed = vehicles.exposed[slot] & (outlook.is_lonely[slot] ^ 1);
    vehicles.exposed[slot] = exposed | (vehicles.present(slot) & (vehicles.background[slot] == 0));
  });
}

}  // namespace

bool detect_collisions(World& world) {
  Vehicles& vehicles = world.vehicles;
  bool ego_collides = false;
  if (world.map->is_network()) spare_the_lonely(vehicles, world.outlook);
  for_each_flagged(vehicles.exposed, vehicles.slots, [&](int slot) {
    flag_nearby(vehicles, slot);
    for_each_flagged(vehicles.scratch, vehicles.slots, [&](int other) {
      if (other == slot || !overlap(vehicles.box(slot), vehicles.box(other)) ||
          !world.on_one_level(slot, other))
        return;
      // Recorded boxes do overlap now and then, and that is no collision.
      if (min(vehicles.control[slot], vehicles.control[other]) >= Control::kReplay) return;
      record(world.collisions, vehicles.id[slot], vehicles.id[other]);
      ego_collides |= slot == world.ego || other == world.ego;
      for (int each : {slot, other}) {
        if (world.pilots.has(each)) world.pilots.by_slot[each].has_collided = true;
      }
    });
  });
  return ego_collides;
}

bool is_off_road(const World& world, int slot) {
  const Vehicles& vehicles = world.vehicles;
  const Map& map = *world.map;
  if (vehicles.in_the_clear[slot]) return false;
  const Box box = vehicles.box(slot);
  if (map.edges().touch(box)) return true;
  // The body is wholly on the road or wholly off it, and if it reaches into its lane, it is on.
  const float margin = min(vehicles.tail[slot], vehicles.half_width[slot]) / 2 - 0.25f;
  return !map.within_lane({vehicles.place(slot), vehicles.offset[slot], {}}, margin) &&
         !map.edges().enclose(box.center);
}

}  // namespace lanewise
