// A solver for planning problems among recorded traffic, whose whole future it is told.
//
// It is a beam search over constant accelerations and steering rates. It keeps to the road and to
// what a car can do, and knows no rule of the road.
#pragma once

#include "simulation/trajectory.hpp"

namespace lanewise {

// From now until the goal, or else for as long as it found a way. The world needs a scene.
std::vector<State> plan_with_foresight(const View& view, int beam_width);

}  // namespace lanewise
