// How the careful driver works the pedals. It looks at the same things as the other rule-based
// drivers, but brakes no harder than the distances call for, and changes its acceleration slowly.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// For a sub-step of `duration` seconds, once `perceive` and the right of way are up to date.
float careful_acceleration(const World& world, int slot, float duration);

}  // namespace lanewise
