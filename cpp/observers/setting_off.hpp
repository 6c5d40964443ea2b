// How long a vehicle takes over the way ahead, if it drives on briskly from now.
#pragma once

#include "math/scalar.hpp"

namespace lanewise {

struct SettingOff {
  static constexpr float kAcceleration = 1.5f;  // m/s^2

  float speed, top_speed;  // m/s. One that is faster than its top speed holds the mean of the two.

  float speed_after(float distance) const {
    if (speed > top_speed) return (speed + top_speed) / 2;
    return min(std::sqrt(square(speed) + 2 * kAcceleration * max(distance, 0.0f)), top_speed);
  }

  // In seconds. A place that it has passed takes none.
  float time_to(float distance) const {
    constexpr float kCreeping = 0.1f;  // m/s
    const float last = max(speed_after(distance), kCreeping);
    return (max(distance, 0.0f) + square(max(last - speed, 0.0f)) / (2 * kAcceleration)) / last;
  }

  // The seconds that a faster follower gains on it from `distance` on, until they are equally fast.
  float time_lost_to(float faster, float distance) const {
    const float lacking = faster - speed_after(distance);
    return lacking > 0 ? square(lacking) / (2 * kAcceleration * faster) : 0;
  }
};

}  // namespace lanewise
