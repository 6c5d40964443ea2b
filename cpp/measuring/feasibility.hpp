// Whether a car could follow a trajectory.
#pragma once

#include "simulation/trajectory.hpp"

namespace lanewise {

// What the single-track model could not do in the first `duration` seconds of a trajectory without
// faults, or "" if it could do it all. The tolerances allow for float32 and for Euler's method.
std::string infeasibility_of(std::span<const State> trajectory, double duration, double wheelbase);

}  // namespace lanewise
