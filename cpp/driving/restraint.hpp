// What holds back a driver among strangers: the nearest place to stop at, and whom it follows.
#pragma once

#include "driving/idm.hpp"
#include "driving/right_of_way.hpp"

namespace lanewise {

class Restraint {
 public:
  // In m/s^2: what it plans with, what it accepts for a late stop, and what others may do at most.
  static constexpr float kEasy = 2.5f, kLate = 3.5f, kHard = 4.5f;

  Restraint(World& world, int slot)
      : users_(world.users), junctions_(world.junctions), slot_(slot), speed_(users_.speed[slot]) {}

  Constraint followed() const { return followed_; }

  // Metres to stop with so much braking, which takes a moment to build up.
  float stopping_distance(float braking) const {
    constexpr float kBiting = 1.5f;  // m/s^2 from which the brakes count as on
    constexpr float kLag = 0.15f;    // s for each m/s^2 short of that
    const float lag = kLag * max(users_.acceleration[slot_] + kBiting, 0.0f);
    return speed_ * lag + square(speed_) / (2 * braking);
  }

  // The metres of a late stop that is still comfortable, and so builds up more slowly.
  float way_to_halt() const {
    constexpr float kJerk = 3;  // m/s^3
    const float now = max(users_.acceleration[slot_], -kLate);
    const float to_rest = (now + std::sqrt(square(now) + 2 * kJerk * speed_)) / kJerk;
    const float time = min((now + kLate) / kJerk, to_rest);
    const float left = speed_ + time * (now - kJerk * time / 2);
    return time * (speed_ + time * (now / 2 - kJerk * time / 6)) + square(left) / (2 * kLate);
  }

  // The stop is `margin` metres short of a place if that takes no hard braking, and else nearer.
  void stop_before(float distance, float margin) {
    const float stop = max(distance - margin, min(square(speed_) / (2 * kEasy), distance));
    junctions_.stop_at[slot_] = min(junctions_.stop_at[slot_], stop);
  }

  void stop_for(int other, float distance, float margin) {
    if (distance < junctions_.stop_at[slot_]) junctions_.waits_for[slot_] = other;
    stop_before(distance, margin);
  }

  // Has it down to `speed` after so many metres, as far as easy braking allows.
  void slow_to(float speed, float distance) {
    const float stop = distance + square(speed) / (2 * users_.comfortable_braking[slot_]);
    junctions_.stop_at[slot_] =
        min(junctions_.stop_at[slot_], max(stop, square(speed_) / (2 * kEasy)));
  }

  // Of several, the one counts that takes the most braking.
  void follow(Constraint ahead) {
    const float speed = ahead.slot == kNone ? 0 : users_.lane_speed[ahead.slot];
    const float braking = idm_braking(users_.following(slot_), speed_, {ahead.gap, speed});
    if (braking <= most_braking_) return;
    most_braking_ = braking;
    followed_ = ahead;
  }

 private:
  const RoadUsers& users_;
  JunctionState& junctions_;
  const int slot_;
  const float speed_;
  Constraint followed_{kNone, kInfinity};
  float most_braking_ = 0;
};

}  // namespace lanewise
