// Driving on a road network. A few times a second, all drivers survey their ways across lane joins
// and junctions, and each picks one thing to watch. A vector loop then keeps them clear of it.
#pragma once

#include "world/world.hpp"

namespace lanewise {

inline constexpr float kSurveyPeriod = 0.4f;  // s

// Surveys if it is time to, and caps the drivers' accelerations for a sub-step of `duration`.
void keep_watch(World& world, float duration);

}  // namespace lanewise
