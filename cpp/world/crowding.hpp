// A quick look at whether anyone is close to another at all, which mostly spares the search for
// collisions.
#pragma once

#include "world/road_users.hpp"

namespace lanewise {

// Whether the axis-aligned bounds of anyone who `may_collide` overlap another's.
bool is_anyone_crowded(const RoadUsers& users);

}  // namespace lanewise
