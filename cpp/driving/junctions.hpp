// Driving on a road network. A few times a second, all drivers look along their ways across lane
// joins and junctions, and settle the right of way. Each then has one constraint: a vehicle to
// follow or a line to stop at. In between, a vector loop keeps every driver clear of its own.
#pragma once

#include "world/world.hpp"

namespace lanewise {

inline constexpr float kRightOfWayPeriod = 0.4f;  // s

// Settles the right of way if that is due, and caps the drivers' accelerations for a sub-step of
// `duration` seconds.
void update_right_of_way(World& world, float duration);

}  // namespace lanewise
