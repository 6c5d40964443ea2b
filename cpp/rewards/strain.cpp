#include "rewards/strain.hpp"

#include <algorithm>

#include "measuring/comfort.hpp"

namespace lanewise {

float StrainGauge::measure(const RoadUsers& users, int slot, float elapsed) {
  constexpr float kSmoothing = 0.09f, kJerkSmoothing = 0.8f;  // s
  const float speed = users.speed[slot], heading = users.heading[slot];
  const float acceleration = (speed - speed_) / elapsed;
  const float yaw_rate = wrap_angle(heading - heading_) / elapsed;
  const Vector now{acceleration, (speed + speed_) / 2 * yaw_rate};
  if (!std::exchange(has_begun_, true)) {
    felt_ = now;
    acceleration_ = lagging_forward_ = acceleration;
    lagging_total_ = norm(now);
    yaw_rate_ = yaw_rate;
  }
  const float yaw_acceleration = (yaw_rate - yaw_rate_) / elapsed;
  speed_ = speed, heading_ = heading, acceleration_ = acceleration, yaw_rate_ = yaw_rate;

  felt_ = felt_ + elapsed / (kSmoothing + elapsed) * (now - felt_);
  const auto slope = [&](float& lagging, float value) {
    const float rate = (value - lagging) / (kJerkSmoothing + elapsed);
    lagging += elapsed * rate;
    return std::abs(rate);
  };
  const ComfortBounds most;
  return static_cast<float>(std::max(
      {felt_.x / most.acceleration, -felt_.x / most.braking,
       std::abs(felt_.y) / most.lateral_acceleration, slope(lagging_total_, norm(now)) / most.jerk,
       slope(lagging_forward_, now.x) / most.longitudinal_jerk, std::abs(yaw_rate) / most.yaw_rate,
       std::abs(yaw_acceleration) / most.yaw_acceleration}));
}

}  // namespace lanewise
