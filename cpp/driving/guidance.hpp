// Steering in tight bends.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Sets the guided curvature of those who keep their lane in one, and clears everyone else's.
void guide(World& world);

}  // namespace lanewise
