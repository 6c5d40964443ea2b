// How a mission ends.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Settles the outcome of every mission that is being judged, after a sub-step. Learned traffic
// goes back to its rule-based driver at its outcome; a player has yet to see its last observation.
void judge(World& world);

// Whether any part of a vehicle is off the road, other than over the map's rim.
bool has_left_road(const World& world, int slot);

}  // namespace lanewise
