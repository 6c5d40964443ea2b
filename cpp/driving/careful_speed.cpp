#include "driving/careful_speed.hpp"

#include "motion/smooth_path.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kEasyBraking = 2.2f;  // m/s^2

// The speed from which easy braking reaches another after so many metres.
float speed_to_reach(float speed, float distance) {
  return std::sqrt(square(speed) + 2 * kEasyBraking * max(distance, 0.0f));
}

// The speed at which a path is comfortable from `lead` metres on.
float speed_along(const Path& path, float lead) {
  constexpr float kLateral = 3.2f;                             // m/s^2
  constexpr float kYawRate = 0.75f, kYawAcceleration = 1.35f;  // rad/s, rad/s^2
  constexpr float kSlowest = 2;                                // m/s
  constexpr int kSpan = 2;  // points over which a change of curvature is felt
  float allowed = kInfinity;
  for (int k = 0; k + kSpan < std::ssize(path); ++k) {
    const PathPoint &here = path[k], &later = path[k + kSpan];
    const float curvature = std::abs(here.curvature);
    const float change =
        std::abs(later.curvature - here.curvature) / max(later.distance - here.distance, 1.0f);
    const float speed =
        min(std::sqrt(min(kLateral / curvature, kYawAcceleration / change)), kYawRate / curvature);
    allowed = min(allowed, speed_to_reach(max(speed, kSlowest), here.distance - lead));
  }
  return allowed;
}

// A turn lane may open so late that it can be entered only slowly.
float speed_for_changes(const World& world, int slot, float lead) {
  constexpr float kChanging = 7, kFastestStreet = 20;  // m/s
  constexpr float kShortestLane = 45;                  // m
  const RoadUsers& users = world.users;
  const Goal* goal = world.goal_of(slot);
  const Place place = users.place(slot);
  if (!goal || !world.is_network() || users.speed_limit[slot] > kFastestStreet ||
      users.lane_shift[slot] != 0 || goal->lane_changes(place.lane) == 0) {
    return kInfinity;
  }
  return speed_to_reach(kChanging, goal->last_chance(place) - kShortestLane - lead);
}

}  // namespace

AllowedSpeeds speeds_allowed(const World& world, int slot, float lead) {
  constexpr float kFarAbove = 4;  // m/s, by which a bend's speed is too high to matter yet
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  const float speed = users.speed[slot];
  const bool keeps_limits = users.desired_speed[slot] == kInfinity;
  Place from = users.place(slot);
  float for_limits =
      keeps_limits ? users.limit_share[slot] * users.speed_limit[slot] : users.desired_speed[slot];
  float for_bends =
      min(users.curve_speed[slot], map.station(place_along(world, slot, from, lead)).curve_speed);
  for (int searched = 0; searched < kMostLanesSearched; ++searched) {
    from = {world.successor(slot, from.lane), from.s - map.lane(from.lane).length};
    const float distance = -from.s - lead - users.nose[slot];
    if (!from || speed_to_reach(0, distance) > for_limits) break;
    const Lane& lane = map.lane(from.lane);
    if (keeps_limits) for_limits = min(for_limits, speed_to_reach(lane.speed_limit, distance));
    for_bends = min(for_bends, speed_to_reach(lane.start_speed, distance));
  }
  // The map rates the centre line, which its own path is smoother than.
  if (for_bends < min(for_limits, speed + kFarAbove) && takes_smooth_path(world, slot)) {
    const float length = 2 * lead + square(speed) / (2 * kEasyBraking) + users.nose[slot];
    const Path path = smooth_path(world, slot, length);
    // A turn, unlike a jog, comes out tighter than it looks from afar.
    constexpr float kStraightOn = 0.85f, kMostCut = 1.15f;  // a cosine, times the map's speed
    const bool turns = dot(path.back().direction, users.direction(slot)) < kStraightOn;
    for_bends = min(speed_along(path, lead), turns ? kMostCut * for_bends : kInfinity);
  }
  return {min(for_limits, speed_for_changes(world, slot, lead)), for_bends};
}

}  // namespace lanewise
