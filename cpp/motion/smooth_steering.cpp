#include "motion/smooth_steering.hpp"

#include "motion/lane_tracker.hpp"
#include "motion/smooth_path.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

// A lane change then takes about 4 s, and at walking pace less than two car lengths.
constexpr Steering kSmoothSteering{0.8f, 2.0f, 1.9f};
// What a move across the lane may add to the bend's own turning.
constexpr float kLateralAcceleration = 2.2f, kYawRate = 0.55f;  // m/s^2, rad/s
constexpr float kLateralJerk = 6;  // m/s^3 for such a move, which limits how fast the wheel turns

bool nears_tight_bend(const World& world, int slot) {
  constexpr float kSpacing = 4, kLeastLead = 8, kLeadTime = 0.5f;  // m, m, s
  Place place = world.users.place(slot);
  for (float left = kLeastLead + kLeadTime * world.users.speed[slot]; left > 0; left -= kSpacing) {
    place = place_along(world, slot, place, kSpacing);
    if (world.map->station(place).flags & kTight) return true;
  }
  return world.users.station_flags[slot] & kTight;
}

// The lane's mean curvature over the time that it takes to turn the wheel.
float curvature_ahead(const World& world, int slot, float speed) {
  constexpr float kForesight = 0.4f, kLeastForesight = 1;  // s, m
  const float distance = max(kForesight * speed, kLeastForesight);
  const Place here = world.users.place(slot), ahead = place_along(world, slot, here, distance);
  return cross(world.map->pose(here).tangent, world.map->pose(ahead).tangent) / distance;
}

}  // namespace

float smooth_correction(float miss, float sin_error, float speed) {
  const float moving = max(speed, 0.1f);
  const float most = min(kLateralAcceleration / square(moving), kYawRate / moving);
  return clamp(track_lane(miss, sin_error, 0, speed, kSmoothSteering), -most, most);
}

float steer_smoothly(const World& world, int slot, float guided) {
  const RoadUsers& users = world.users;
  if (users.speed[slot] == 0) return steered_curvature(users, slot);

  const float speed = max(users.speed[slot], 0.1f);
  float wanted = guided, yaw_acceleration = kSmoothYawAcceleration;
  const bool is_smoothed = takes_smooth_path(world, slot) && nears_tight_bend(world, slot);
  if (guided == kInfinity) {
    const float miss = users.offset[slot] - users.target_offset[slot];
    wanted =
        curvature_ahead(world, slot, speed) + smooth_correction(miss, users.sin_error[slot], speed);
    if (!is_smoothed && !(users.station_flags[slot] & kTight)) {
      yaw_acceleration = min(kSmoothYawAcceleration, kLateralJerk / speed);
    }
  }
  if (is_smoothed) wanted = smooth_path_curvature(world, slot, wanted);
  return turn_wheel(world, slot, wanted, yaw_acceleration);
}

}  // namespace lanewise
