// Where a trajectory and a real vehicle part: what its positions say that its speeds and headings
// do not, and what a vehicle makes of it that has to steer and brake to follow it.
#pragma once

#include "simulation/trajectory.hpp"

namespace lanewise {

// The velocity, in m/s forward and to the left, that getting from one state to another takes on top
// of their speeds and headings. Each component is exactly 0 if those account for the way.
Vector unstated_velocity(const State& from, const State& to);

// How a vehicle moves in the next `duration` seconds if a controller follows a plan within its
// limits, with a row for each sub-step. Rows that it can reach are kept bit for bit.
std::vector<State> track_plan(const World& world, int slot, std::span<const State> plan,
                              double duration);

}  // namespace lanewise
