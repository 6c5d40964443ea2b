// From a scenario's recipe and a seed to the start of an episode.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// A world for `traffic`, to be reset before use. Throws if the traffic does not fit the map.
World make_world(std::shared_ptr<const Map> map, std::shared_ptr<const Traffic> traffic,
                 double substep);

// Starts the episode of `seed`, whatever ran before. An ego that is not placed gets id 0.
// Allocates nothing.
void reset(World& world, std::uint64_t seed);

// For each group of a Pinning, how many values of each trait can matter.
using TraitCounts = std::array<int, kTraitCount>;
std::vector<TraitCounts> pinnable(const Traffic& traffic);

}  // namespace lanewise
