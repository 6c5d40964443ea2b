// Where the others are expected to be, as a table of states.
#pragma once

#include <span>
#include <vector>

#include "simulation/trajectory.hpp"

namespace lanewise {

// For each of the slots `others`, its present state and that after each of so many steps of `dt`
// seconds, as the vehicle in the slot `viewer` expects them. They are NaN once it has left the map.
std::vector<State> predicted_states(const World& world, int viewer, std::span<const int> others,
                                    double dt, int steps);

}  // namespace lanewise
