#include "driving/careful.hpp"

#include "driving/careful_speed.hpp"
#include "driving/gap_seeking.hpp"
#include "driving/junctions.hpp"
#include "driving/perception.hpp"

namespace lanewise {

namespace {

constexpr float kJerk = 2.1f;           // m/s^3
constexpr float kGentleBraking = 2.2f;  // m/s^2; more is used only where the distance needs it
constexpr float kUrgentBraking = 3.2f;  // m/s^2 from which it eases less into a stop
constexpr float kFirmest = 3.9f;        // m/s^2, short of an emergency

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
  const float later = speed + square(max(users.acceleration[slot], 0.0f)) / (3 * kJerk);
  const auto [for_road, for_bends] = speeds_allowed(world, slot, kResponse * speed);
  // It is far too fast only if it was handed over so, and then has to make the bend all the same.
  const float firmest =
      clamp(kFirmShare * (later - for_bends) / kResponse, kGentleBraking, kFirmest);
  return clamp((min(for_road, for_bends) - later) / kResponse, -firmest,
               users.max_acceleration[slot]);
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
  const GapApproach to_gap = approach_gap(world, slot);
  Following driver = users.following(slot);
  if (to_gap.closes_up) driver.time_headway = kClosedUpHeadway;
  const float speed = users.speed[slot];
  const Obstacle leader{users.gap[slot], users.leader_speed[slot], users.leader_braking[slot]};
  float wanted = min(approach_speed(world, slot), follow_gently(driver, speed, leader));
  wanted = min(wanted, min(users.acceleration_cap[slot], to_gap.acceleration));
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

float follow_gently(Following driver, float speed, Obstacle ahead) {
  if (ahead.gap == kInfinity) return kInfinity;
  // It keeps up with a leader who is setting off, or a queue would leave too slowly.
  constexpr float kKeenness = 0.4f;  // the share of the headway that is given up at 1 m/s^2
  constexpr float kUnderWay = 15;    // m/s by which that has faded
  const float keenness =
      kKeenness * clamp(-ahead.braking, 0.0f, 1.0f) * clamp(3 - 3 * speed / kUnderWay, 0.0f, 1.0f);
  const float keen = driver.time_headway * (1 - keenness);
  driver.time_headway = max(keen, min(driver.time_headway, kClosedUpHeadway));
  const float wanted = driver.max_acceleration - idm_braking(driver, speed, ahead);
  // It drops back slowly from a gap that is merely short, brakes for a good gap as long as that is
  // not hard, and beyond that only to stay clear.
  constexpr float kReserve = 0.6f, kLag = 0.4f;                 // m, s
  constexpr float kEarly = 1.2f, kSafe = 1.1f;                  // times the braking that is needed
  constexpr float kDroppingBack = 0.7f, kShortHeadway = 0.55f;  // m/s^2, s
  const auto needed = [&](float more) {
    return braking_to_avoid(speed, {ahead.gap + more, ahead.speed, ahead.braking});
  };
  const float for_headway = kDroppingBack + needed(-kReserve - kShortHeadway * ahead.speed);
  const float for_comfort = kEarly * needed(-kReserve - kLag * max(speed - ahead.speed, 0.0f));
  const float willing = max(min(for_headway, kGentleBraking), min(for_comfort, kFirmest));
  // Any closer to one who stands, it could never steer round.
  const float for_room = ahead.speed == 0 ? min(needed(-kReserve), kFirmBraking) : 0;
  return max(wanted, -max(max(willing, for_room), kSafe * needed(kReserve)));
}

float stop_late(const World& world, int slot, float distance) {
  constexpr float kLate = 3.4f, kOnset = 3.1f, kLateWhenSlow = 2.5f;  // m/s^2
  constexpr float kSlow = 8;                                          // m/s
  constexpr float kLag = 0.175f;  // s for each m/s^2 that the braking has yet to grow by
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot], acceleration = users.acceleration[slot];
  if (speed < kSlow) {
    Following driver = users.following(slot);
    driver.comfortable_braking = kLateWhenSlow;
    return stop_gently(driver, speed, acceleration, distance);
  }
  const auto needed = [&](float way) { return square(speed) / (2 * max(way, 0.05f)); };
  const float soon = needed(distance - kLag * max(acceleration + kLate, 0.0f) * speed);
  return soon < kOnset ? kInfinity : -min(soon, max(kLate, needed(distance)));
}

float stay_able_to_pull_out(const World& world, int slot) {
  constexpr float kLeastBraking = 1, kSpare = 1;  // m/s^2, m
  const RoadUsers& users = world.users;
  const float its_braking = clamp(users.leader_braking[slot], kLeastBraking, kGentleBraking);
  const float its_way = square(users.leader_speed[slot]) / (2 * its_braking);
  const float distance = users.gap[slot] + its_way - kPullOutRoom - kSpare;
  return max(
      stop_gently(users.following(slot), users.speed[slot], users.acceleration[slot], distance),
      -kGentleBraking);
}

float careful_acceleration(const World& world, int slot, float duration) {
  constexpr float kHolding = 0.05f;  // m/s^2
  constexpr float kEasingFrom = 2;   // m/s, below which no stop turns into an emergency
  // In m/s^3 more, for each m/s^2 that is wanted beyond gentle braking, and beyond the firmest.
  constexpr float kBriskness = 2, kHaste = 6;
  constexpr float kBriskest = 3.7f;  // m/s^3 short of an emergency
  const float speed = world.users.speed[slot], before = world.users.acceleration[slot];
  const float wanted = wanted_acceleration(world, slot);
  // An episode gives no acceleration to start from. One who has to brake is doing so already.
  if (world.time == 0 && wanted < 0 && speed > kCrawl) return wanted;
  const float falling = min(kJerk + kBriskness * max(-wanted - kGentleBraking, 0.0f), kBriskest) +
                        kHaste * max(-wanted - kFirmest, 0.0f);
  const float rising = (before < -kFirmest ? 2 : before < 0 ? 1.1f : 0.8f) * kJerk;
  const float smooth = clamp(wanted, before - falling * duration, before + rising * duration);
  if (wanted < -kFirmBraking && (speed > kEasingFrom || before < -kFirmest)) return smooth;
  // Easing off the brake like this ends the braking just as the vehicle stops.
  const float easing = wanted < -kUrgentBraking ? 1.5f * kJerk : kJerk;
  return max(smooth, -std::sqrt(2 * easing * speed) - kHolding);
}

}  // namespace lanewise
