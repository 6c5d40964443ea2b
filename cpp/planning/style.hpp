// How a planner works the pedals and the wheel. Its search chooses what to do, and these laws do it
// smoothly and at a safe distance.
#pragma once

#include "driving/idm.hpp"
#include "motion/lane_tracker.hpp"
#include "world/road_users.hpp"

namespace lanewise {

inline constexpr float kFirmestInComfort = 3.8f;  // m/s^2 of braking

class Style {
 public:
  // For the vehicle in `slot`. An infinite `wished_speed` stands for the speed limit. A planner
  // that has just taken over `eases_in`.
  Style(const RoadUsers& users, int slot, float wished_speed, float headway, bool eases_in)
      : desired_speed(wished_speed),
        time_headway(headway),
        caution(min(headway / kShortestCalmHeadway, 1.0f)),
        acceleration(min(by_caution(kMaxAcceleration, 2.25f), users.acceleration_limit[slot])),
        hardest_braking(min(users.braking_limit[slot], kMaxBraking)),
        top_speed(min(users.top_speed[slot], kTopSpeed)),
        full_lock(min(users.curvature_limit[slot], 1 / users.wheelbase[slot])),
        jerk(by_caution(25, eases_in ? 1.8f : 2.7f)),
        firm_jerk_(eases_in ? jerk : jerk + 1.2f),
        yaw_acceleration_(by_caution(8, eases_in ? 0.6f : 1.3f)) {}

  // Who asks for less headway than this is in a hurry, and gives up comfort and courtesy with it.
  static constexpr float kShortestCalmHeadway = 0.5f;  // s
  static constexpr float kLag = 0.7f;                  // s within which it settles on a speed

  // Each of its limits lies between that of one in the greatest hurry and that of a calm driver.
  float by_caution(float hurried, float calm) const { return hurried + caution * (calm - hurried); }

  const float desired_speed, time_headway;    // m/s, s
  const float caution;                        // from 0 in the greatest hurry to 1
  const float acceleration, hardest_braking;  // m/s^2
  const float top_speed, full_lock;           // m/s, 1/m
  const float jerk;                           // m/s^3
  const float easy_braking = by_caution(6, 2), late_braking = by_caution(6, 3.1f);  // m/s^2
  const float standing_gap = by_caution(1, 2);                                      // m
  const Steering steering{by_caution(0.6f, 0.9f), 2.8f, by_caution(3, 1.5f)};

  // The next three give the most acceleration that one concern allows, in m/s^2.

  // `speed_ahead` is what suits the road kLag seconds further on.
  float to_reach(float speed_ahead, float speed) const {
    const float lacking = speed_ahead - speed;
    return lacking < 0 ? max(lacking / kLag, -kFirmestInComfort)
                       : min(lacking / kLag, std::sqrt(jerk * lacking));
  }

  // It keeps to `braking` unless it is late. `now` is its present acceleration.
  float to_stop(float distance, float speed, float now, float braking) const {
    constexpr float kThere = 0.6f, kHolding = 0.5f;  // m, m/s^2
    const float needed = square(speed) / (2 * max(distance, 0.05f));
    if (distance < kThere) return -max(needed, kHolding);
    if (needed > braking) return -needed;
    // Letting go of the accelerator takes time, too.
    const float letting_go = max(now, 0.0f) / jerk, peak = speed + 0.5f * now * letting_go;
    const float left = max(distance - peak * (kLag + letting_go), 0.0f);
    return max((std::sqrt(2 * braking * left) - peak) / kLag, -min(1.3f * needed, braking));
  }

  // IDM's wish for a gap. It brakes beyond ease only as far as the leader's motion demands.
  float to_follow(Obstacle ahead, float speed, float least_gap, float headway) const {
    constexpr float kKeenness = 0.4f;  // the share of the headway given up to one who speeds up
    headway *= 1 - kKeenness * clamp(-2 * ahead.braking, 0.0f, 1.0f);
    const float closing = speed - ahead.speed;
    const float approach = closing * by_caution(std::abs(closing), speed) * approach_scale_;
    const float wished_gap = least_gap + max(speed * headway + approach, 0.0f);
    const float wished = acceleration * (1 - square(wished_gap / max(ahead.gap, 0.01f)));
    if (wished > 0 && ahead.braking < easy_braking) return wished;

    // It never brakes less than it must, nor more than would leave it a moment to spare.
    const auto needed = [&](float more) {
      return braking_to_avoid(speed, {ahead.gap + more, ahead.speed, ahead.braking});
    };
    const float reserve = caution * clamp(0.25f * closing, 0.0f, 1.5f);  // m
    const float at_least = 1.1f * needed(0.6f - reserve),
                early = 1.25f * needed(-kLag * max(closing, 0.0f));
    // A gap that is only a little short is made good slowly, which spares the follower.
    const float shortness = 1 - ahead.gap / (least_gap + 0.6f * headway * speed);
    const float for_gap = clamp(0.25f + 1.5f * shortness, 0.25f, 0.8f);
    const float at_most = max(clamp(early, easy_braking * for_gap, kFirmestInComfort), at_least);
    return clamp(wished, -at_most, at_least > easy_braking ? -at_least : kInfinity);
  }

  // The acceleration that follows on `before`, on the way to `wanted`. In an emergency it is quick.
  float eased(float wanted, float before, float speed, float duration) const {
    constexpr float kHaste = 12;  // m/s^3 more for each m/s^2 of urgency
    const float urgency = max(-wanted - kFirmestInComfort, 0.0f);
    // Easing off the brake like this ends the braking just as the vehicle stops.
    if (urgency == 0 && wanted < 0) wanted = max(wanted, -std::sqrt(2 * jerk * speed));
    const float falling = (wanted < -1.3f * easy_braking ? firm_jerk_ : jerk) + kHaste * urgency;
    const float rising = before < -kFirmestInComfort ? 3 * jerk : jerk;
    return clamp(clamp(wanted, before - falling * duration, before + rising * duration),
                 -hardest_braking, acceleration);
  }

  // The curvature, on top of the road's, that leads onto a line `miss` metres to the right. `sine`
  // is that of the heading error.
  float bend_for(float miss, float sine, float before, float speed, float duration) const {
    const float slowness = 1 / max(speed, 0.5f);
    const float tightest =
        min(full_lock, slowness * min(yaw_rate_, lateral_acceleration_ * slowness));
    const float most = duration * slowness * min(yaw_acceleration_, lateral_jerk_ * slowness);
    const float wanted = clamp(track_lane(miss, sine, 0, speed, steering), -tightest, tightest);
    return clamp(wanted, before - most, before + most);
  }

 private:
  const float firm_jerk_;                                   // m/s^3, on the way to firm braking
  const float yaw_acceleration_;                            // rad/s^2
  const float yaw_rate_ = by_caution(2, 0.75f);             // rad/s
  const float lateral_acceleration_ = by_caution(5, 2.4f);  // m/s^2
  const float lateral_jerk_ = by_caution(40, 5);            // m/s^3
  const float approach_scale_ = 0.5f / std::sqrt(acceleration * easy_braking);
};

}  // namespace lanewise
