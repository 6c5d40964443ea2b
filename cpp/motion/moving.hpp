// The third stage of a sub-step: from controls to motion, by the kinematic single-track model.
#pragma once

#include "world/road_users.hpp"

namespace lanewise {

// Whether rounding to float32 at each sub-step would add up. If so, each rounding error is made
// good in the next sub-step. Speeds and headings need that only in very short sub-steps.
inline bool rounding_matters(float duration) { return duration < 0.008f; }

// Positions need it too where they could drift by more than 2.5 mm/s, as on a large map.
inline bool rounding_matters(const Map& map, float duration) {
  constexpr float kRelativeError = 0x1p-24f, kToleratedDrift = 2.5e-3f;  // m/s
  return rounding_matters(duration) || map.reach() * kRelativeError > kToleratedDrift * duration;
}

// Moves everyone on by `duration` seconds, except those that follow a trajectory or a recording.
void move(const Map& map, RoadUsers& users, float duration);

// Whether any road user `has_leapt` in the last move.
bool has_anyone_leapt(const RoadUsers& users);

}  // namespace lanewise
