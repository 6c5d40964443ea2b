// When rule-based drivers change lanes: MOBIL (Kesting, Treiber and Helbing, 2007), and merging
// into the first safe gap on the way to the goal.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Background drivers weigh a change this often, unless their lane ends. Others do at every
// sub-step.
inline constexpr float kLaneChoicePeriod = 0.5f;  // s

// Lets drivers begin or abandon lane changes. They decide in turn, each seeing the signals of
// those before it, so that no two take the same gap.
void choose_lanes(World& world, float elapsed);

// The side to which a gap-merging driver has to change for the goal, or 0.
int side_towards_goal(const World& world, int slot);

}  // namespace lanewise
