#include "driving/decisions.hpp"

#include "driving/idm.hpp"
#include "driving/junctions.hpp"
#include "driving/lane_choice.hpp"

namespace lanewise {

namespace {

// IDM is worked out for every slot and its result then selected, since a branch would keep the
// loop from being vectorised.
LANEWISE_VECTORISED void choose_accelerations(RoadUsers& users) {
  for_each_slot(users.slots, [&](int slot) {
    const Obstacle ahead{users.gap[slot], users.leader_speed[slot], users.leader_braking[slot]};
    const float speed = users.speed[slot];
    const float for_bends = slow_for_bend(speed, users.curve_speed[slot]);
    const float followed = min(follow(users.following(slot), users.free_speed(slot), speed, ahead),
                               min(users.acceleration_cap[slot], for_bends));
    const float commanded = users.commanded_acceleration[slot];
    users.acceleration[slot] = users.control[slot] == Control::kDriver ? followed : commanded;
  });
}

}  // namespace

void decide(World& world, float duration, double end_time) {
  choose_lanes(world, end_time);
  if (world.map->is_network()) update_right_of_way(world, duration);
  choose_accelerations(world.users);
}

}  // namespace lanewise
