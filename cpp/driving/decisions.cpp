#include "driving/decisions.hpp"

#include "driving/careful.hpp"
#include "driving/idm.hpp"
#include "driving/junctions.hpp"
#include "driving/lane_choice.hpp"
#include "driving/perception.hpp"

namespace lanewise {

namespace {

// IDM is worked out for every slot and its result then selected, since a branch would keep the
// loop from being vectorised.
template <bool kIsClassic>
LANEWISE_VECTORISED void choose_accelerations(RoadUsers& users) {
  for_each_slot(users.used, [&](int slot) {
    const Obstacle ahead{users.gap[slot], users.leader_speed[slot], users.leader_braking[slot]};
    const float speed = users.speed[slot];
    const float for_bends = slow_for_bend(speed, users.curve_speed[slot]);
    const float followed = min(follow_as<kIsClassic>(users, slot, ahead),
                               min(users.acceleration_cap[slot], for_bends));
    const float commanded = users.commanded_acceleration[slot];
    users.acceleration[slot] = users.control[slot] == Control::kDriver ? followed : commanded;
  });
}

template <class Visit>
void for_each_careful_driver(const World& world, Visit visit) {
  if (!world.has_careful_drivers) return;
  for_each_flagged(world.users.is_careful, world.users.used, [&](int slot) {
    if (world.users.control[slot] == Control::kDriver) visit(slot);
  });
}

}  // namespace

bool decide(World& world, float duration, double end_time) {
  RoadUsers& users = world.users;
  if (!world.has_classic_rules) flag_offset_drivers(users);
  choose_lanes(world, end_time);
  const bool is_updated = world.is_network() && update_right_of_way(world);
  for_each_careful_driver(world, [&](int slot) {
    users.commanded_acceleration[slot] = careful_acceleration(world, slot, duration);
  });
  if (world.is_network()) heed_right_of_way(world, duration);
  world.has_classic_rules ? choose_accelerations<true>(users) : choose_accelerations<false>(users);
  for_each_careful_driver(
      world, [&](int slot) { users.acceleration[slot] = users.commanded_acceleration[slot]; });
  return is_updated;
}

}  // namespace lanewise
