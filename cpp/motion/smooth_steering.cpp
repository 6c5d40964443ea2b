#include "motion/smooth_steering.hpp"

#include "motion/smooth_path.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

// What a move across the lane may add to the bend's own turning.
constexpr float kLateralAcceleration = 2.2f, kYawRate = 0.55f;  // m/s^2, rad/s
// How fast the wheel is turned: always, and for such a move.
constexpr float kYawAcceleration = 1.5f, kLateralJerk = 6;  // rad/s^2, m/s^3

bool nears_tight_bend(const World& world, int slot) {
  constexpr float kSpacing = 4, kLeastLead = 8, kLeadTime = 0.5f;  // m, m, s
  Place place = world.users.place(slot);
  for (float left = kLeastLead + kLeadTime * world.users.speed[slot]; left > 0; left -= kSpacing) {
    place = place_along(world, slot, place, kSpacing);
    if (world.map->station(place).flags & kTight) return true;
  }
  return world.users.station_flags[slot] & kTight;
}

float curvature_to_target(const RoadUsers& users, int slot, float speed) {
  const float most = min(kLateralAcceleration / square(speed), kYawRate / speed);
  const float miss = users.offset[slot] - users.target_offset[slot];
  const float correction = track_lane(miss, users.sin_error[slot], 0, speed, kSmoothSteering);
  return users.lane_curvature[slot] + clamp(correction, -most, most);
}

}  // namespace

float steer_smoothly(const World& world, int slot, float guided) {
  const RoadUsers& users = world.users;
  if (users.speed[slot] == 0) return steered_curvature(users, slot);

  const float speed = max(users.speed[slot], 0.1f);
  float wanted = guided, yaw_acceleration = kYawAcceleration;
  if (takes_smooth_path(world, slot) && nears_tight_bend(world, slot)) {
    wanted = smooth_path_curvature(world, slot);
  } else if (guided == kInfinity) {
    wanted = curvature_to_target(users, slot, speed);
    if (!(users.station_flags[slot] & kTight)) {
      yaw_acceleration = min(kYawAcceleration, kLateralJerk / speed);
    }
  }
  return turn_wheel(world, slot, wanted, yaw_acceleration);
}

}  // namespace lanewise
