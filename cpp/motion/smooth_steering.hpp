// How a vehicle steers under Control::kSmooth. It looks at the road alone, and at nobody on it.
#pragma once

#include "motion/lane_tracker.hpp"
#include "world/world.hpp"

namespace lanewise {

// A lane change then takes about 4 s, and at walking pace less than two car lengths.
inline constexpr Steering kSmoothSteering{0.8f, 2.0f, 1.9f};

// The curvature (1/m) for the next sub-step, which goes on from the present one without a jolt.
// `guided` is that of the guide point in a tight bend, and infinite elsewhere.
float steer_smoothly(const World& world, int slot, float guided);

}  // namespace lanewise
