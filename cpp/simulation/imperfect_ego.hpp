// What imperfections make of the ego's view and of its commands. The noise is drawn from the seed
// and the time, so it leaves the traffic's own draws as they are.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Adds the observation noise to the other vehicles, in a copy of the true world.
void blur(World& copy);

// Gives the ego a command for the next step, which takes effect late or noisily if it has to.
void command_ego(World& world, const Command& command);

}  // namespace lanewise
