// Whether a script's triggers fire.
#pragma once

#include "world/world.hpp"

namespace lanewise::script {

// Call it once in each round for as long as the trigger is waited for, since edges and delays
// follow from the earlier calls.
bool fires(World& world, const Trigger& trigger);

// The metres by which `other` is ahead of `actor` along its way. Between their bodies, it is 0
// while they are abreast.
float gap_along_road(const World& world, int actor, int other, bool is_between_bodies);

}  // namespace lanewise::script
