#include "driving/stopping.hpp"

#include "driving/closures.hpp"
#include "driving/idm.hpp"
#include "driving/right_of_way.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

constexpr float kWillingBraking = 2.5f;  // m/s^2
constexpr float kForesightBraking = 1;   // m/s^2; what takes less can wait
constexpr float kShortestSight = 20;     // m

// Whether the rear axle will be over a line in time, even if the vehicle gets no faster.
bool crosses_within(const RoadUsers& users, int slot, float distance, float seconds) {
  constexpr float kSpareTime = 0.15f;  // s
  const float way = travel(users.speed[slot], min(users.acceleration[slot], 0.0f),
                           max(seconds - kSpareTime, 0.0f), kTopSpeed)
                        .distance;
  return way > distance + users.nose[slot];
}

// Whether a slow driver sets off so shortly before red: in the last seconds of a green with no
// yellow after it, or as the oncoming traffic stops, if it has waited at its line for a gap.
bool takes_last_chance(const World& world, int slot, LineAhead ahead, Aspect aspect) {
  constexpr float kSpareTime = 0.25f, kWaited = 2;  // s
  constexpr float kSlow = 4;                        // m/s
  const RoadUsers& users = world.users;
  const JunctionState& junctions = world.junctions;
  const bool has_waited =
      users.is_background(slot) && ahead.distance < kShortOfLine + 1 &&
      (junctions.waited[slot] > kWaited || junctions.granted[slot] > ahead.distance);
  const float acceleration = (users.is_careful[slot] ? 0.6f : 0.85f) * users.max_acceleration[slot];
  const float seconds = max(aspect.until_red - kSpareTime, 0.0f);
  return (is_green(aspect.state) || has_waited) && users.speed[slot] < kSlow &&
         travel(users.speed[slot], acceleration, seconds, kSlow).distance > ahead.distance;
}

// Nobody could get to a flickering light within its green, so drivers set off ahead of that.
bool arrives_on_green(const World& world, int slot, LineAhead ahead, const TrafficLight& light) {
  constexpr float kNear = 12, kStep = 0.05f, kLongest = 6;  // m, s, s
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot], acceleration = users.max_acceleration[slot];
  const bool has_set_off = speed > kFullStop && world.junctions.granted[slot] > ahead.distance;
  if (ahead.distance > kNear || (!has_set_off && (speed > kFullStop || users.gap[slot] < kNear)))
    return false;
  const Place line = place_along(world, slot, users.place(slot), ahead.distance);
  const float top = max(world.map->cautious_speed(line), speed);
  float seconds = 0;
  while (seconds < kLongest && travel(speed, acceleration, seconds, top).distance < ahead.distance)
    seconds += kStep;
  const auto is_red = [&](float later) {
    return light.at(world.light_clock + world.time + seconds + later).state == LightState::kRed;
  };
  return !is_red(0) && (has_set_off || !(is_red(-0.35f) || is_red(0.9f)));
}

bool must_stop_at(const World& world, int slot, LineAhead ahead) {
  constexpr float kShortestWarning = 3;  // s before red that count as yellow
  const RoadUsers& users = world.users;
  const StopLine& line = world.map->stop_lines()[ahead.line];
  if (square(users.speed[slot]) > 2 * users.braking_limit[slot] * max(ahead.distance, 0.01f))
    return false;
  if (line.kind == StopKind::kYield) return false;
  if (line.kind == StopKind::kStop) return users.stopped_at[slot] != ahead.line;
  if (const TrafficLight& light = world.map->lights()[line.light];
      light.flickers() && !world.live_lights)
    return !arrives_on_green(world, slot, ahead, light);
  const auto [state, until_red] = aspect_of(world, line.light);
  if (state != LightState::kYellow && until_red > kShortestWarning) return false;
  if (takes_last_chance(world, slot, ahead, {state, until_red})) return false;
  return (!is_green(state) &&
          can_stop_within(users, slot, ahead.distance - kShortOfLine, kWillingBraking)) ||
         !crosses_within(users, slot, ahead.distance, until_red);
}

// The stop is `margin` metres short of a place if that takes no hard braking, and else nearer.
void close_at(World& world, int slot, float distance, float margin) {
  constexpr float kLeastMargin = 0.1f;  // m
  JunctionState& junctions = world.junctions;
  const float braking = (world.users.is_careful[slot] ? 1.2f : 1) * kWillingBraking;
  const float easy = square(world.users.speed[slot]) / (2 * braking);
  junctions.closed_at[slot] = min(junctions.closed_at[slot], distance);
  junctions.stop_at[slot] =
      min(junctions.stop_at[slot], max(distance - margin, min(easy, distance - kLeastMargin)));
}

// A late stop may end with the bumper just over the line.
bool has_overshot_red(const World& world, int slot, Place from) {
  constexpr float kOvershoot = 0.8f, kNearlyStopped = 1;  // m, m/s
  constexpr float kMoment = 0.6f;                         // s for which its braking will go on
  bool is_red = false;
  if (world.users.speed[slot] + kMoment * min(world.users.acceleration[slot], 0.0f) >
      kNearlyStopped)
    return false;
  for_each_stop_line(world, slot, {from.lane, from.s - kOvershoot}, kOvershoot, [&](LineAhead at) {
    is_red = aspect_of(world, world.map->stop_lines()[at.line].light).state == LightState::kRed;
    return false;
  });
  return is_red && next_stop_line(world, slot, kOvershoot).line == kNone;
}

void heed_lines(World& world, int slot, Place from, float range) {
  JunctionState& junctions = world.junctions;
  if (world.users.is_careful[slot] && has_overshot_red(world, slot, from))
    close_at(world, slot, 0, 0);
  for_each_stop_line(world, slot, from, range, [&](LineAhead ahead) {
    if (junctions.line_at[slot] == kInfinity) {
      junctions.line_at[slot] = ahead.distance;
      junctions.precedence[slot] = precedence_at(world, world.map->stop_lines()[ahead.line]);
    }
    if (!must_stop_at(world, slot, ahead)) return true;
    close_at(world, slot, ahead.distance, kShortOfLine);
    return false;
  });
  if (junctions.precedence[slot] == Precedence::kStopSign || world.users.stopped_at[slot] != kNone)
    note_stop(world, slot);
}

void heed_closure(World& world, int slot, const Closure& closure, float distance) {
  constexpr float kMargin = 3;       // m; it keeps the vehicle off a crosswalk
  constexpr float kImminent = 1.5f;  // m of a person's way
  constexpr float kSafeTime = 3;     // s that a person wants between itself and a vehicle
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot];
  const bool is_before = distance > -0.3f;
  const auto can_stop = [&](float braking) {
    return is_before && can_stop_within(users, slot, distance, braking);
  };
  bool stops = false, is_danger = true;
  switch (closure.urgency) {
    case Urgency::kLooking:
      is_danger = !can_stop(kForesightBraking) || distance < kSafeTime * speed;
      break;
    case Urgency::kWaiting:
      is_danger = !can_stop(kWillingBraking);
      // Some people stand at a crosswalk and never cross.
      stops = !is_danger && users.wait[slot].until(world.time) < kPatience;
      break;
    case Urgency::kAsking:
      stops = can_stop(kWillingBraking);
      break;
    case Urgency::kCrossing:
      is_danger = !can_stop(kWillingBraking);
      stops = can_stop(1.5f * kWillingBraking) || (is_before && closure.approach < kImminent);
      // A stranger who is off the crosswalks mostly stays on the pavement, wherever it is heading.
      // One who stands, or is in the lane, is minded by where its body is.
      if (const bool walks = users.speed[closure.cause] >= kStrolling;
          world.hides_routes && (!walks || is_danger)) {
        stops = walks && closure.approach < kImminent && can_stop(4.2f) &&
                world.map->crosswalk_at(users.position(closure.cause), 0) != kNone;
      }
      break;
    case Urgency::kOncoming:
      if (distance + closure.to - closure.from > users.nose[slot] + users.tail[slot]) {
        const float braking = users.is_careful[slot] ? 1.4f * kWillingBraking : kFirmBraking;
        close_at(world, slot, max(distance, square(speed) / (2 * braking)), kMargin);
      }
      return;
  }
  if (stops) close_at(world, slot, distance, kMargin);
  if (is_danger && closure.approach > 0) {
    float& danger_at = world.junctions.danger_at[closure.cause];
    danger_at = min(danger_at, closure.approach);
  }
}

}  // namespace

Precedence precedence_at(const World& world, const StopLine& line) {
  if (line.kind == StopKind::kYield) return Precedence::kYieldSign;
  if (line.kind == StopKind::kStop) return Precedence::kStopSign;
  return aspect_of(world, line.light).state == LightState::kGreen ? Precedence::kGreen
                                                                  : Precedence::kUsual;
}

void find_stop(World& world, int slot, Place from) {
  JunctionState& junctions = world.junctions;
  junctions.stop_at[slot] = junctions.closed_at[slot] = junctions.line_at[slot] = kInfinity;
  junctions.precedence[slot] = Precedence::kUsual;
  const float range =
      max(kShortestSight + square(world.users.speed[slot]) / (2 * kForesightBraking),
          junctions.granted[slot]);
  if (!world.map->stop_lines().empty()) heed_lines(world, slot, from, range);
  const float closed_line = junctions.closed_at[slot];
  for_each_closure(world, slot, from, min(range, closed_line),
                   [&](const Closure& closure, float distance) {
                     if (distance < closed_line) heed_closure(world, slot, closure, distance);
                   });
  junctions.is_closed_by_line[slot] = junctions.closed_at[slot] == closed_line;
}

}  // namespace lanewise
