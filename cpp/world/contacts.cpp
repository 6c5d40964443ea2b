#include "world/contacts.hpp"

#include <algorithm>

#include "map/rim.hpp"
#include "world/near_pairs.hpp"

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

void check_pair(World& world, int slot, int other) {
  const RoadUsers& users = world.users;
  if (overlap(users.box(slot), users.box(other)) && world.on_one_level(slot, other))
    note_contact(world, slot, other);
}

// Leaves the flag `may_collide` to those who still have to be tested against all others.
LANEWISE_VECTORISED void check_near_pairs(World& world) {
  RoadUsers& users = world.users;
  JunctionState& state = world.junctions;
  const auto box_of = [&](int slot) { return users.box(slot); };
  const bool is_complete = state.has_discs && keep_within_discs(world, world.time, box_of);
  for_each_slot(users.slots, [&](int slot) {
    users.scratch[slot] = users.present(slot) & !is_predictable(users, slot);
  });
  for (const auto& [slot, other] : state.near_pairs) {
    const bool is_due = may_have_met(users, slot, other);
    if ((is_due || (is_complete && (users.scratch[slot] | users.scratch[other]))) &&
        users.present(slot) && may_touch(box_of(slot), users, other) &&
        overlap(box_of(slot), box_of(other))) {
      state.is_close[slot] = state.is_close[other] = true;
      if (is_due && world.on_one_level(slot, other)) note_contact(world, slot, other);
    }
  }
  const int is_open = !is_complete;
  for_each_slot(users.slots, [&](int slot) {
    users.may_collide[slot] = users.scratch[slot] & (is_open | state.is_close[slot]);
  });
}

}  // namespace

void note_contact(World& world, int slot, int other) {
  RoadUsers& users = world.users;
  if (users.passes_through_its_like(slot) && users.passes_through_its_like(other)) return;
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

void detect_collisions(World& world) {
  RoadUsers& users = world.users;
  if (world.is_network()) check_near_pairs(world);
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
