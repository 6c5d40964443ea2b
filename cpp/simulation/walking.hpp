// Moves a scene's people. Drivers know of them only through their closures.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Brings their number up to the scene's, at kerbs at least `ego_distance` metres from the ego.
void top_up_people(World& world, float ego_distance);

// Lets each decide whether to walk or stand, just after an update of the right of way.
void update_people(World& world);

}  // namespace lanewise
