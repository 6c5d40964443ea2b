// What imperfections make of the ego's view and of its commands. The noise is drawn from the seed
// and the time, so it leaves the traffic's own draws as they are.
#pragma once

#include <optional>

#include "world/world.hpp"

namespace lanewise {

// Adds the observation noise to the other vehicles, in a copy of the true world.
void blur(World& copy);

// The world as the ego sees it: `world` itself, or `scratch` once that is its blurred copy.
const World& as_perceived(const World& world, std::optional<World>& scratch);

// Gives the ego a command for the next step, which takes effect late or noisily if it has to.
void command_ego(World& world, const Command& command);

}  // namespace lanewise
