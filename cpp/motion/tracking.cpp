#include "motion/tracking.hpp"

#include "map/guide.hpp"
#include "motion/lane_tracker.hpp"
#include "motion/smooth_path.hpp"
#include "motion/smooth_steering.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

LANEWISE_VECTORISED void flag_guided(RoadUsers& users) {
  for_each_slot(users.used, [&](int slot) {
    const float pulling_out = users.guided_curvature[slot];
    const bool keeps_lane = (users.lane_shift[slot] == 0) & (users.target_offset[slot] == 0);
    users.guided_curvature[slot] = keeps_lane ? kInfinity : pulling_out;
    users.scratch[slot] = ((users.station_flags[slot] & kTight) != 0) &
                          (users.lane_shift[slot] == 0) & users.tracks_lane(slot);
  });
}

// Those who keep their lane in a tight bend steer for a guide point ahead of them.
void guide_through_tight_bends(World& world) {
  RoadUsers& users = world.users;
  flag_guided(users);
  for_each_flagged(users.scratch, users.used, [&](int slot) {
    users.guided_curvature[slot] = guided_curvature(
        *world.map, users.position(slot), users.direction(slot),
        place_along(world, slot, users.place(slot), kGuideDistance), users.target_offset[slot]);
  });
}

float heavy_curvature(const World& world, int slot) {
  constexpr float kResponseTime = 1, kShortestResponse = 4;    // s, m
  constexpr float kSteepest = 0.35f, kFastestApproach = 1.4f;  // and m/s sideways
  const RoadUsers& users = world.users;
  const float speed = max(users.speed[slot], 0.1f);
  // A point so near the axle would answer too sharply at speed.
  if (speed > 3 * kHeavyGuideDistance)
    return track_lane(users.offset[slot] - users.target_offset[slot], users.sin_error[slot],
                      users.lane_curvature[slot], speed, kGentleSteering);
  return curvature_to_line(
      *world.map, users.position(slot), users.direction(slot), kHeavyGuideDistance,
      place_along(world, slot, users.place(slot), kHeavyGuideDistance), users.target_offset[slot],
      max(kResponseTime * speed, kShortestResponse), min(kSteepest, kFastestApproach / speed));
}

// On an open road, a change that the goal demands cannot take as long as one for overtaking.
Steering careful_style(const World& world, int slot) {
  constexpr Steering kBriskSteering{0.85f, 2.8f, 1.65f};
  const Goal* goal = world.goal_of(slot);
  const bool is_needed =
      goal && world.users.lane_shift[slot] * goal->lane_changes(world.users.lane[slot]) > 0;
  return is_needed && !world.map->has_tight_bends() ? kBriskSteering : kGentleSteering;
}

LANEWISE_VECTORISED void flag_own_styles(RoadUsers& users) {
  for_each_slot(users.used, [&](int slot) {
    const bool is_gentle =
        (users.is_careful[slot] != 0) | (users.control[slot] == Control::kSmooth);
    users.scratch[slot] = (users.is_heavy(slot) | is_gentle) & users.tracks_lane(slot);
  });
}

// Lorries and buses steer by their own guide point, and careful drivers and smooth commands gently.
void steer_in_own_styles(World& world) {
  RoadUsers& users = world.users;
  flag_own_styles(users);
  for_each_flagged(users.scratch, users.used, [&](int slot) {
    float& curvature = users.guided_curvature[slot];
    if (users.is_heavy(slot)) {
      curvature = heavy_curvature(world, slot);
      return;
    }
    if (users.control[slot] == Control::kSmooth) {
      curvature = steer_smoothly(world, slot, curvature);
      return;
    }
    if (curvature == kInfinity) {
      curvature =
          track_lane(users.offset[slot] - users.target_offset[slot], users.sin_error[slot],
                     users.lane_curvature[slot], users.speed[slot], careful_style(world, slot));
    }
    curvature = smoothed_curvature(world, slot, curvature);
  });
}

LANEWISE_VECTORISED void set_controls(RoadUsers& users) {
  for_each_slot(users.used, [&](int slot) {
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
  if (!world.has_classic_rules || world.has_careful_drivers) steer_in_own_styles(world);
  set_controls(world.users);
}

}  // namespace lanewise
