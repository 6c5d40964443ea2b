// The third stage of a sub-step: from controls to motion, by the kinematic single-track model.
#pragma once

#include "world/road_users.hpp"

namespace lanewise {

// Whether rounding to float32 at each sub-step could add up to more than 2.5 mm/s, as it does on a
// large map and with short sub-steps. Each rounding error is then made good in the next sub-step.
inline bool rounding_matters(const Map& map, float duration) {
  constexpr float kRelativeError = 0x1p-24f, kToleratedDrift = 2.5e-3f;  // m/s
  constexpr float kLeastReach = 512;  // m; speeds and headings are rounded on any map
  return max(map.reach(), kLeastReach) * kRelativeError > kToleratedDrift * duration;
}

// Moves everyone on by `duration` seconds, except those that follow a trajectory or a recording.
// Returns whether anyone `has_leapt`.
bool move(const Map& map, RoadUsers& users, float duration);

}  // namespace lanewise
