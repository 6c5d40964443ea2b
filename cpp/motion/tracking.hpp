// The second stage of a sub-step: from decisions to controls that each vehicle is able to apply.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Steers those who track a lane, and keeps the columns `acceleration` and `curvature` within each
// vehicle's limits.
void track(World& world);

}  // namespace lanewise
