// What happens within a sub-step, and is over by its end: a vehicle passes through another, across
// an island, or through its goal.
#pragma once

#include "simulation/passage.hpp"

namespace lanewise {

// Seconds. In a sub-step up to this long, in which nobody `has_leapt`, only corners can brush past
// each other unseen, so it is enough to look at its end.
inline constexpr float kLongestUnswept = 0.0501f;

// The built-in scenarios hold nothing smaller than a car. On arcs, those do not get through one
// another in a sub-step up to this long.
inline constexpr float kLongestUnsweptAmongCars = 0.2001f;

// Records such collisions, and gives such outcomes to those that are judged. It comes between
// moving and localising, while the road users' places are still those of the sub-step's start.
void sweep(World& world, const Passage& passage);

}  // namespace lanewise
