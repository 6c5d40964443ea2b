// Car following: the Intelligent Driver Model (Treiber, Hennecke and Helbing, 2000).
#pragma once

#include "world/driver.hpp"
#include "world/kinematics.hpp"

namespace lanewise {

// The hardest that a driver brakes short of an emergency, and all that the action sets can ask
// for: so a vehicle that keeps its distance is never out-braked.
inline constexpr float kFirmBraking = 5;  // m/s^2
inline constexpr float kLastGap = 0.5f;   // m that an emergency stop tries to leave

struct Obstacle {
  float gap = kInfinity;  // m, bumper to bumper
  float speed = 0;        // m/s
  float braking = 0;      // m/s^2
};

// The braking (m/s^2, positive) that IDM asks for on account of an obstacle.
inline float idm_braking(const Following& driver, float speed, Obstacle ahead) {
  const float closing = speed * (speed - ahead.speed) /
                        (2 * std::sqrt(driver.max_acceleration * driver.comfortable_braking));
  const float desired_gap = driver.minimum_gap + max(speed * driver.time_headway + closing, 0.0f);
  return driver.max_acceleration * square(desired_gap / max(ahead.gap, 0.01f));
}

// The braking needed to stop behind an obstacle that itself brakes to a halt.
inline float braking_to_stop(float speed, Obstacle ahead) {
  const float its_way = square(ahead.speed) / (2 * max(ahead.braking, kFirmBraking));
  return square(speed) / (2 * max(ahead.gap - kLastGap + its_way, 0.01f));
}

// IDM's acceleration towards `free_speed`. It is cut off at firm braking unless that is too little.
inline float follow(const Following& driver, float free_speed, float speed, Obstacle ahead) {
  const float free_road = driver.max_acceleration * (1 - square(square(speed / free_speed)));
  const float acceleration = free_road - idm_braking(driver, speed, ahead);
  return max(acceleration, -max(kFirmBraking, braking_to_stop(speed, ahead)));
}

// The constant braking that just avoids an obstacle that keeps braking as it does.
inline float braking_to_avoid(float speed, Obstacle ahead) {
  const float room = max(ahead.gap - 2 * kLastGap, 0.05f), braking = max(ahead.braking, 1e-6f);
  const float closing = max(speed - ahead.speed, 0.0f);
  const bool it_stops_first = ahead.speed * closing < 2 * room * braking;
  const float loss = it_stops_first ? square(speed) * braking : square(closing);
  const float way = it_stops_first ? 2 * room * braking + square(ahead.speed) : 2 * room;
  return (it_stops_first ? 0 : braking) + loss / way;
}

// How generated traffic follows on all but the classic roads. Plain IDM leaves a queue too slowly,
// and takes every short gap for an emergency, so that each merge at speed starts a jam.
//
// So the wishes for speed and for distance do not add up (IDM+ of Schakel, van Arem and Netten,
// 2010), the acceleration fades later, and the headway shrinks behind one who speeds up. Behind one
// who moves along, it brakes beyond comfort only as far as that one's motion demands. Unless it
// `is_fluent`, this is `follow`.
inline float follow_fluently(Following driver, float free_speed, float speed, Obstacle ahead,
                             bool is_fluent) {
  constexpr float kKeenness = 0.5f;             // the share of the headway that is given up
  constexpr float kSlow = 12, kCaution = 1.4f;  // m/s, and the factor on what is needed
  driver.time_headway *= 1 - (is_fluent ? kKeenness : 0) * clamp(-2 * ahead.braking, 0.0f, 1.0f);
  const float reached = square(square(speed / free_speed));
  const float free_road =
      driver.max_acceleration * (1 - reached * (is_fluent ? min(reached, 1.0f) : 1));
  const float braking = idm_braking(driver, speed, ahead);
  const float enough = max(driver.comfortable_braking, kCaution * braking_to_avoid(speed, ahead)) +
                       max(kSlow - ahead.speed, 0.0f);
  const float fluent = max(min(free_road, driver.max_acceleration - braking), -enough);
  return max(is_fluent ? fluent : free_road - braking,
             -max(kFirmBraking, braking_to_stop(speed, ahead)));
}

// The most with which a driver comes to rest after `distance` metres. It closes in on its
// comfortable braking, and uses more if it has to.
inline float stop_within(const Following& driver, float speed, float distance) {
  constexpr float kFirmest = 3, kHolding = 0.5f;  // m/s^2
  constexpr float kThere = 0.3f, kCreeping = 3;   // m
  const float comfortable = min(driver.comfortable_braking, kFirmest);
  const float needed = square(speed) / (2 * max(distance, 0.05f));
  const float share = min(square(needed / comfortable), 1.0f);
  const float setting_off = driver.max_acceleration * min(distance / kCreeping, 1.0f);
  const float nearing = setting_off * (1 - share) - share * max(comfortable, needed);
  return distance < kThere ? -max(needed, kHolding) : nearing;
}

// The most that keeps to a falling curve speed. IDM alone would lag behind it, and run wide.
inline float slow_for_bend(float speed, float curve_speed) {
  constexpr float kResponse = 4;  // 1/s
  return max(kResponse * (curve_speed - speed), -kFirmBraking);
}

// The highest speed from which a firm stop, begun after `reaction` seconds, ends behind an
// obstacle.
inline float safe_speed(Obstacle ahead, float reaction) {
  const float lag = kFirmBraking * reaction;
  return std::sqrt(square(lag) + square(ahead.speed) + 2 * kFirmBraking * max(ahead.gap, 0.0f)) -
         lag;
}

}  // namespace lanewise
