// The third stage of a sub-step: from controls to motion, by the kinematic single-track model.
#pragma once

#include "world/road_users.hpp"

namespace lanewise {

// Moves everyone on by `duration` seconds, except those that follow a trajectory or a recording.
void move(RoadUsers& users, float duration);

}  // namespace lanewise
