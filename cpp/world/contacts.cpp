#include "world/contacts.hpp"

#include <algorithm>

#include "map/rim.hpp"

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
inline bool may_touch(const Box& box, const RoadUsers& users, int other) {
  const Vector axle = in_frame(box.direction, users.position(other) - box.center);
  const float reach = max(users.nose[other], users.tail[other]),
              half_width = users.half_width[other];
  const float askew = std::abs(cross(box.direction, users.direction(other)));
  return users.present(other) & (std::abs(axle.x) < box.half_length + reach + half_width) &
         (std::abs(axle.y) < box.half_width + half_width + askew * reach);
}

LANEWISE_VECTORISED void flag_nearby(RoadUsers& users, int slot) {
  const Box box = users.box(slot);
  for_each_slot(users.slots,
                [&](int other) { users.scratch[other] = may_touch(box, users, other); });
}

LANEWISE_VECTORISED void flag_unpredictable(RoadUsers& users) {
  for_each_slot(users.slots, [&](int slot) {
    users.may_collide[slot] = users.present(slot) & !is_predictable(users, slot);
  });
}

// Flags those in earlier slots who may get within reach of one in `seconds`, however both steer.
LANEWISE_VECTORISED void flag_within_reach(RoadUsers& users, int slot, float seconds) {
  constexpr float kHardest = 9;  // m/s^2 of each, braking and steering together
  const auto size_of = [&](int each) { return max(users.nose[each], users.tail[each]); };
  const Vector here = users.position(slot), velocity = users.velocity(slot);
  const float reach = 0.8f + kHardest * square(seconds) + size_of(slot);  // m
  const bool is_scripted = users.control[slot] >= Control::kReplay;
  for_each_slot(padded(slot), [&](int other) {
    // Halfway through the time, if both drove straight on.
    const Vector drift = 0.5f * seconds * (users.velocity(other) - velocity);
    const Vector apart = users.position(other) - here + drift;
    users.scratch[other] = (dot(apart, apart) < square(reach + size_of(other) + std::abs(drift.x) +
                                                       std::abs(drift.y))) &
                           (other < slot) & users.present(other) &
                           !(is_scripted & (users.control[other] >= Control::kReplay));
  });
}

void check_pair(World& world, int slot, int other) {
  const RoadUsers& users = world.users;
  if (overlap(users.box(slot), users.box(other)) && world.on_one_level(slot, other))
    note_contact(world, slot, other);
}

void check_near_pairs(World& world) {
  const RoadUsers& users = world.users;
  for (const auto& [slot, other] : world.junctions.near_pairs) {
    if ((users.may_collide[slot] | users.may_collide[other]) &&
        users.driven[slot] + users.driven[other] > 0 && users.present(slot) &&
        may_touch(users.box(slot), users, other)) {
      check_pair(world, slot, other);
    }
  }
}

}  // namespace

void note_contact(World& world, int slot, int other) {
  RoadUsers& users = world.users;
  // Recorded boxes do overlap now and then, and that is no collision.
  if (min(users.control[slot], users.control[other]) >= Control::kReplay) return;
  // Beyond the rim, a vehicle only rolls on over whatever lies there.
  const auto has_left = [&](int each) {
    return users.control[each] < Control::kReplay && is_past_rim(*world.map, users.place(each));
  };
  if (!world.has_classic_rules && (has_left(slot) || has_left(other))) return;
  record(world.collisions, users.id[slot], users.id[other]);
  for (int each : {slot, other}) {
    if (users.is_judged[each]) users.mission[each].outcome = Outcome::kCollision;
  }
}

void list_near_pairs(World& world, float period) {
  RoadUsers& users = world.users;
  auto& pairs = world.junctions.near_pairs;
  pairs.clear();
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.present(slot)) continue;
    flag_within_reach(users, slot, period + 0.25f);  // an update may be a sub-step late
    for_each_flagged(users.scratch, padded(slot),
                     [&](int other) { pairs.emplace_back(slot, other); });
  }
}

void detect_collisions(World& world) {
  RoadUsers& users = world.users;
  if (world.is_network()) {
    check_near_pairs(world);
    flag_unpredictable(users);
  }
  for_each_flagged(users.may_collide, users.slots, [&](int slot) {
    flag_nearby(users, slot);
    for_each_flagged(users.scratch, users.slots, [&](int other) {
      if (other != slot) check_pair(world, slot, other);
    });
  });
}

bool is_off_road(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  if (users.is_well_inside[slot]) return false;
  const Box box = users.box(slot);
  if (map.edges().touch(box)) return true;
  // The body is wholly on the road or wholly off it, and if it reaches into its lane, it is on.
  const float margin = min(users.tail[slot], users.half_width[slot]) / 2 - 0.25f;
  return !map.within_lane({users.place(slot), users.offset[slot], {}}, margin) &&
         !map.edges().enclose(box.center);
}

}  // namespace lanewise
