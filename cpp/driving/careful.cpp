#include "driving/careful.hpp"

#include "driving/idm.hpp"
#include "driving/junctions.hpp"
#include "map/guide.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kJerk = 2.5f;           // m/s^3
constexpr float kGentleBraking = 2.2f;  // m/s^2; more is used only where the distance needs it
constexpr float kUrgentBraking = 3.2f;  // m/s^2 from which comfort gives way
constexpr float kFirmest = 4;           // m/s^2, short of an emergency
constexpr float kSpeedResponse = 0.6f;  // s
constexpr float kRisingJerk = 3.5f;     // m/s^3
constexpr float kBendShare = 1.2f;      // of the speed at which the background takes a bend

// IDM's wish for a gap without its wish for speed, so that it settles at its own headway.
float follow_gently(const Following& driver, float speed, Obstacle ahead) {
  if (ahead.gap == kInfinity) return kInfinity;
  const float wanted = driver.max_acceleration - idm_braking(driver, speed, ahead);
  // It brakes for a good gap as long as that is not hard, and beyond that only to stay clear.
  constexpr float kReserve = 0.6f, kLag = 0.4f;  // m, s
  const auto needed = [&](float more) {
    return braking_to_avoid(speed, {ahead.gap + more, ahead.speed, ahead.braking});
  };
  const float for_comfort = 1.2f * needed(-kReserve - kLag * max(speed - ahead.speed, 0.0f));
  return max(wanted, -max(clamp(for_comfort, kGentleBraking, kFirmest), 1.1f * needed(kReserve)));
}

// Allows for the way that it takes to let go of the accelerator.
float stop_gently(const Following& driver, float speed, float acceleration, float distance) {
  const float lag = max(acceleration + 0.8f, 0.0f) / kJerk;
  const float later = speed + square(max(acceleration, 0.0f)) / (2 * kJerk);
  const float early = stop_within(driver, later, distance - later * lag);
  return min(stop_within(driver, speed, distance), max(early, -kGentleBraking));
}

// The speed that the limits and bends allow a moment from now.
float speed_allowed(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  const float speed = users.speed[slot], moment = kSpeedResponse * speed;
  const bool keeps_limits = users.desired_speed[slot] == kInfinity;
  Place from = users.place(slot);
  float allowed = min(
      keeps_limits ? users.limit_share[slot] * users.speed_limit[slot] : users.desired_speed[slot],
      kBendShare * min(users.curve_speed[slot],
                       map.station(place_along(world, slot, from, moment)).curve_speed));
  for (int searched = 0; searched < kMostLanesSearched; ++searched) {
    from = {world.successor(slot, from.lane), from.s - map.lane(from.lane).length};
    const float distance = max(-from.s - moment - users.nose[slot], 0.0f);
    if (!from || speed_before(0, distance) > allowed) break;
    const Lane& lane = map.lane(from.lane);
    const float limit = keeps_limits ? lane.speed_limit : kInfinity;
    allowed = min(allowed, speed_before(min(limit, kBendShare * lane.start_speed), distance));
  }
  return allowed;
}

float wanted_acceleration(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Following driver = users.following(slot);
  const float speed = users.speed[slot];
  // It is far too fast only if it was handed over so, and then has to make the bend all the same.
  const float to_limit = (speed_allowed(world, slot) - speed) / kSpeedResponse;
  const float firmest = clamp(-0.7f * to_limit, kGentleBraking, kFirmest);
  float wanted = clamp(to_limit, -firmest, driver.max_acceleration);
  const Obstacle leader{users.gap[slot], users.leader_speed[slot], users.leader_braking[slot]};
  wanted = min(wanted, follow_gently(driver, speed, leader));
  // The cap holds IDM's full reaction, which is far more than needed unless it is an emergency.
  const float cap = users.acceleration_cap[slot];
  wanted = min(wanted, cap < -kFirmBraking ? cap : max(cap, -kUrgentBraking));
  if (!world.is_network()) return wanted;
  const JunctionState& junctions = world.junctions;
  const Obstacle ahead = followed_by(junctions, users, slot);
  float stop = junctions.stop_at[slot] - junctions.travelled[slot];
  if (junctions.followed[slot] == kNone) {
    stop = min(stop, ahead.gap - driver.minimum_gap);
  } else {
    wanted = min(wanted, follow_gently(driver, speed, ahead));
  }
  return min(wanted, stop_gently(driver, speed, users.acceleration[slot], stop));
}

}  // namespace

float careful_acceleration(const World& world, int slot, float duration) {
  const float speed = world.users.speed[slot], before = world.users.acceleration[slot];
  float wanted = wanted_acceleration(world, slot);
  const float urgency = max(-wanted - kUrgentBraking, 0.0f);
  // Easing off the brake like this ends the braking just as the vehicle stops.
  if (urgency == 0) wanted = max(wanted, -std::sqrt(2 * kJerk * speed) - 0.05f);
  const float falling = kJerk + 6 * urgency,
              rising = before < -kUrgentBraking ? 2 * kJerk : kRisingJerk;
  return clamp(wanted, before - falling * duration, before + rising * duration);
}

}  // namespace lanewise
