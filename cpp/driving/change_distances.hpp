// The least distances that a careful driver's lane change leaves, from bumper to bumper.
#pragma once

#include "driving/idm.hpp"

namespace lanewise {

struct ChangeDistances {
  float headway_ahead, headway_behind;  // s
  float braking;                        // m/s^2 with which either gets down to the other's speed
  // Drivers brake hard for a gap far below their own headway, which cannot be seen, so this one is
  // assumed. Outside the classic scenarios, they do that only behind a slow vehicle.
  float followers_headway;  // s
  bool is_classic;

  static ChangeDistances for_overtaking(bool is_classic, float safe_braking) {
    return {1, 0.7f, safe_braking / 2, 1.5f, is_classic};
  }

  // `boldness` runs from 0 to 1. In classic traffic the driver goes in close behind its new leader,
  // which leaves the follower the most room, and then drops back.
  static ChangeDistances for_needed_change(bool is_classic, float safe_braking, float boldness) {
    const auto from_to = [&](float patient, float bold) {
      return std::lerp(patient, bold, boldness);
    };
    const float braking = safe_braking * from_to(0.5f, 0.73f);
    if (is_classic) return {from_to(0.3f, 0.25f), 0.3f, braking, from_to(1.4f, 0.6f), true};
    return {from_to(0.7f, 0.3f), from_to(0.7f, 0.45f), braking, from_to(1.3f, 0.9f), false};
  }

  float ahead(float speed, float its_speed) const {
    return to_keep(headway_ahead, speed, its_speed);
  }

  float behind(float speed, float its_speed) const {
    constexpr float kHard = 3.9f;  // m/s^2
    constexpr float kSlow = 12;    // m/s
    const float least = to_keep(headway_behind, its_speed, speed);
    if (!is_classic && speed > kSlow) return least;
    // IDM's braking falls with the square of the gap.
    const float at_one_metre =
        idm_braking({.time_headway = followers_headway}, its_speed, {1, speed});
    return max(least, std::sqrt(at_one_metre / kHard));
  }

  // Behind a faster vehicle, it is enough to have the headway a second later.
  float to_keep(float headway, float speed, float its_speed) const {
    constexpr float kLag = 0.5f;  // s until the braking begins
    const float closing = speed - its_speed, kept = 1 + headway * min(speed, its_speed);
    if (closing <= 0) return max(kept + closing, kept / 2);
    return kept + closing * (kLag + closing / (2 * braking));
  }
};

}  // namespace lanewise
