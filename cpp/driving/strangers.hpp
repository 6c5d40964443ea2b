// Junctions for a driver who knows nobody's route, and whose grants nobody else would honour.
//
// It remembers nothing, since each plan starts from a new snapshot: it goes by the lines before
// each conflict, by the times at which the others could be there, and by where their bodies are.
#pragma once

#include "driving/right_of_way.hpp"

namespace lanewise {

// In place of `negotiate`. It may also set a place to stop at, and an offset in the lane.
Constraint negotiate_with_strangers(World& world, int slot, const Corridor& corridor,
                                    Neighbour leader);

// The first leader from `leader` on that is no person. Such a driver minds people by their bodies.
Neighbour past_people(const World& world, const Corridor& corridor, Neighbour leader);

}  // namespace lanewise
