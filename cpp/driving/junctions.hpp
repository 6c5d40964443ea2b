// Driving on a road network. A few times a second, all drivers look along their ways across lane
// joins and junctions, and settle the right of way. Each then has one constraint: a vehicle to
// follow or a line to stop at. In between, a vector loop keeps every driver clear of its own.
#pragma once

#include "driving/idm.hpp"
#include "world/world.hpp"

namespace lanewise {

inline constexpr float kRightOfWayPeriod = 0.4f;  // s

// Settles the right of way if that is due, and returns whether it was.
bool update_right_of_way(World& world);

// Caps the drivers' accelerations for a sub-step of `duration` seconds.
void heed_right_of_way(World& world, float duration);

// A driver's constraint, as it is now.
inline Obstacle followed_by(const JunctionState& junctions, const RoadUsers& users, int slot) {
  const int followed = junctions.followed[slot], other = max(followed, 0);
  const float moves = followed == kNone ? 0 : 1;
  const float gap =
      junctions.followed_gap[slot] + moves * junctions.travelled[other] - junctions.travelled[slot];
  const bool is_gone = (followed != kNone) & !users.present(other);
  return {is_gone ? kInfinity : gap, moves * users.lane_speed[other], -users.acceleration[other]};
}

}  // namespace lanewise
