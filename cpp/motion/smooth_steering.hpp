// How a vehicle steers under Control::kSmooth. It looks at the road alone, and at nobody on it.
#pragma once

#include "world/world.hpp"

namespace lanewise {

inline constexpr float kSmoothYawAcceleration = 1.5f;  // rad/s^2; the wheel never turns faster

// What is added to a line's curvature (1/m) to reach it from `miss` metres to its left.
float smooth_correction(float miss, float sin_error, float speed);

// The curvature (1/m) for the next sub-step, which goes on from the present one without a jolt.
// `guided` is that of the guide point in a tight bend, and infinite elsewhere.
float steer_smoothly(const World& world, int slot, float guided);

}  // namespace lanewise
