#include "driving/careful.hpp"

#include "driving/careful_speed.hpp"
#include "driving/idm.hpp"
#include "driving/junctions.hpp"

namespace lanewise {

namespace {

constexpr float kJerk = 2.5f;           // m/s^3
constexpr float kGentleBraking = 2.2f;  // m/s^2; more is used only where the distance needs it
constexpr float kUrgentBraking = 3.2f;  // m/s^2 from which comfort gives way
constexpr float kFirmest = 4;           // m/s^2, short of an emergency
constexpr float kRisingJerk = 2.7f;     // m/s^3

// IDM's wish for a gap without its wish for speed, so that it settles at its own headway.
float follow_gently(const Following& driver, float speed, Obstacle ahead) {
  if (ahead.gap == kInfinity) return kInfinity;
  const float wanted = driver.max_acceleration - idm_braking(driver, speed, ahead);
  // It brakes for a good gap as long as that is not hard, and beyond that only to stay clear.
  constexpr float kReserve = 0.6f, kLag = 0.4f;  // m, s
  constexpr float kEarly = 1.2f, kSafe = 1.1f;   // times the braking that is needed
  const auto needed = [&](float more) {
    return braking_to_avoid(speed, {ahead.gap + more, ahead.speed, ahead.braking});
  };
  const float for_comfort = kEarly * needed(-kReserve - kLag * max(speed - ahead.speed, 0.0f));
  return max(wanted, -max(clamp(for_comfort, kGentleBraking, kFirmest), kSafe * needed(kReserve)));
}

// Allows for the way that it takes to let go of the accelerator.
float stop_gently(const Following& driver, float speed, float acceleration, float distance) {
  constexpr float kBiting = 0.8f;  // m/s^2 from which the brakes count as on
  const float lag = max(acceleration + kBiting, 0.0f) / kJerk;
  const float later = speed + square(max(acceleration, 0.0f)) / (2 * kJerk);
  const float early = stop_within(driver, later, distance - later * lag);
  return min(stop_within(driver, speed, distance), max(early, -kGentleBraking));
}

// Short of the speed allowed, it lets go of the accelerator in time.
float approach_speed(const World& world, int slot) {
  constexpr float kResponse = 0.6f;  // s
  constexpr float kFirmShare = 0.7f;
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot];
  const float later = speed + square(max(users.acceleration[slot], 0.0f)) / (4 * kJerk);
  const float wanted = (speed_allowed(world, slot, kResponse * speed) - later) / kResponse;
  // It is far too fast only if it was handed over so, and then has to make the bend all the same.
  const float firmest = clamp(-kFirmShare * wanted, kGentleBraking, kFirmest);
  return clamp(wanted, -firmest, users.max_acceleration[slot]);
}

// Even a late stop ends well short of a line, unless that takes hard braking.
float distance_to_stop(const JunctionState& junctions, int slot, float speed) {
  constexpr float kShort = 0.6f;    // m
  constexpr float kHardest = 4.4f;  // m/s^2
  const float stop = junctions.stop_at[slot] - junctions.travelled[slot];
  if (!junctions.is_closed_by_line[slot]) return stop;
  const float line = junctions.closed_at[slot] - junctions.travelled[slot];
  return min(stop, max(line - kShort, square(speed) / (2 * kHardest)));
}

float wanted_acceleration(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Following driver = users.following(slot);
  const float speed = users.speed[slot];
  const Obstacle leader{users.gap[slot], users.leader_speed[slot], users.leader_braking[slot]};
  float wanted = min(approach_speed(world, slot), follow_gently(driver, speed, leader));
  // The cap holds IDM's full reaction, which is far more than needed unless it is an emergency.
  const float cap = users.acceleration_cap[slot];
  wanted = min(wanted, cap < -kFirmBraking ? cap : max(cap, -kUrgentBraking));
  if (!world.is_network()) return wanted;
  const JunctionState& junctions = world.junctions;
  const Obstacle ahead = followed_by(junctions, users, slot);
  float stop = distance_to_stop(junctions, slot, speed);
  if (junctions.followed[slot] == kNone) {
    stop = min(stop, ahead.gap - driver.minimum_gap);
  } else {
    wanted = min(wanted, follow_gently(driver, speed, ahead));
  }
  return min(wanted, stop_gently(driver, speed, users.acceleration[slot], stop));
}

}  // namespace

float careful_acceleration(const World& world, int slot, float duration) {
  constexpr float kHolding = 0.05f;  // m/s^2
  constexpr float kHaste = 6;        // m/s^3 more for each m/s^2 of urgency
  const float speed = world.users.speed[slot], before = world.users.acceleration[slot];
  float wanted = wanted_acceleration(world, slot);
  const float urgency = max(-wanted - kUrgentBraking, 0.0f);
  // Easing off the brake like this ends the braking just as the vehicle stops.
  if (urgency == 0) wanted = max(wanted, -std::sqrt(2 * kJerk * speed) - kHolding);
  const float falling = kJerk + kHaste * urgency,
              rising = before < -kUrgentBraking ? 2 * kJerk : kRisingJerk;
  return clamp(wanted, before - falling * duration, before + rising * duration);
}

}  // namespace lanewise
