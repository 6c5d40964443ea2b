#include "motion/tracking.hpp"

#include "map/guide.hpp"
#include "motion/lane_tracker.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

LANEWISE_VECTORISED void flag_guided(RoadUsers& users) {
  for_each_slot(users.slots, [&](int slot) {
    const float pulling_out = users.guided_curvature[slot];
    users.guided_curvature[slot] = users.lane_shift[slot] == 0 ? kInfinity : pulling_out;
    users.scratch[slot] = ((users.station_flags[slot] & kTight) != 0) &
                          (users.lane_shift[slot] == 0) & users.tracks_lane(slot);
  });
}

// Those who keep their lane in a tight bend steer for a guide point ahead of them.
void guide_through_tight_bends(World& world) {
  RoadUsers& users = world.users;
  flag_guided(users);
  for_each_flagged(users.scratch, users.slots, [&](int slot) {
    users.guided_curvature[slot] =
        guided_curvature(*world.map, users.position(slot), users.direction(slot),
                         place_along(world, slot, users.place(slot), kGuideDistance));
  });
}

LANEWISE_VECTORISED void set_controls(RoadUsers& users) {
  for_each_slot(users.slots, [&](int slot) {
    const float speed = users.speed[slot];
    const float tightest =
        min(users.curvature_limit[slot], kMaxLateralAcceleration / square(max(speed, 0.1f)));
    const float guided = users.guided_curvature[slot];
    const float tracked = track_lane(users.offset[slot] - users.target_offset[slot],
                                     users.sin_error[slot], users.lane_curvature[slot], speed);
    const float allowed = clamp(guided < kInfinity ? guided : tracked, -tightest, tightest);
    const float commanded =
        clamp(users.curvature[slot], -users.curvature_limit[slot], users.curvature_limit[slot]);
    users.curvature[slot] = users.tracks_lane(slot) ? allowed : commanded;
    users.acceleration[slot] =
        clamp(users.acceleration[slot], -users.braking_limit[slot], users.acceleration_limit[slot]);
  });
}

}  // namespace

void track(World& world) {
  if (world.map->has_tight_bends()) guide_through_tight_bends(world);
  set_controls(world.users);
}

}  // namespace lanewise
