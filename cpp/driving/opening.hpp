// How good and how safe a place in a lane is.
#pragma once

#include "driving/idm.hpp"
#include "world/road_users.hpp"

namespace lanewise {

// A vehicle's place among the traffic of one lane. Others' parameters cannot be seen, so the
// driver judges them by its own.
struct Opening {
  Following driver;
  float speed, length;
  Obstacle ahead;
  float gap_behind, follower_speed;

  float own_braking() const { return idm_braking(driver, speed, ahead); }
  float follower_braking() const {
    return idm_braking(driver, follower_speed, {gap_behind, speed});
  }

  // MOBIL's measure, in m/s^2: the vehicle's own braking here, and a share of what it adds to
  // its follower's.
  float cost(float politeness) const {
    const Obstacle beyond{gap_behind + length + ahead.gap, ahead.speed};
    return own_braking() +
           politeness * (follower_braking() - idm_braking(driver, follower_speed, beyond));
  }

  bool is_gentle(float safe_braking) const {
    return max(own_braking(), follower_braking()) < safe_braking;
  }

  // Whether `braking` is enough for both to keep so many seconds of headway. The follower soon
  // drops back, so it may be left a little less.
  bool leaves(float headway, float braking) const {
    constexpr float kEnoughBehind = 0.7f;  // s
    const auto is_kept = [&](float seconds, float gap, float own, float its) {
      const float soon = gap + min(max(its - own, 0.0f), gap);  // m, a second later
      return square(max(own - its, 0.0f)) < 2 * braking * (soon - 1 - seconds * min(own, its));
    };
    return is_kept(headway, ahead.gap, speed, ahead.speed) &&
           is_kept(min(headway, kEnoughBehind), gap_behind, follower_speed, speed);
  }

  // Whether both gaps allow a firm stop, the follower's after `delay` seconds of closing in.
  bool allows_stopping(float delay, float its_braking = kFirmBraking) const {
    const float gap = gap_behind - delay * max(follower_speed - speed, 0.0f);
    return min(ahead.gap, gap) > kLastGap && braking_to_stop(speed, ahead) < kFirmBraking &&
           braking_to_stop(follower_speed, {gap, speed}) < its_braking;
  }
};

inline Opening opening(const RoadUsers& users, int slot, Obstacle ahead, float gap_behind,
                       float follower_speed) {
  return {users.following(slot),
          users.speed[slot],
          users.nose[slot] + users.tail[slot],
          {ahead.gap, ahead.speed, ahead.braking},
          gap_behind,
          follower_speed};
}

}  // namespace lanewise
