// The first stage of a sub-step: the rule-based drivers decide on a lane and an acceleration.
// Everyone else's command was given from outside, and holds until the next.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Decides for the sub-step that lasts `duration` seconds and ends at `end_time`. Afterwards the
// column `acceleration` holds what each road user asks of its vehicle.
// Returns whether the right of way was updated.
bool decide(World& world, float duration, double end_time);

}  // namespace lanewise
