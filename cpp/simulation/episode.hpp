// From a scene and a seed to the start of an episode.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// For how many road users a scene's worlds have room. Throws if the traffic does not fit the map.
int capacity_of(const Scene& scene);

// A world of a scene, to be reset before use.
World make_world(std::shared_ptr<const Scene> scene);

// Starts the episode of `seed`, whatever ran before. An ego that is not placed gets id 0.
// Allocates nothing.
void reset(World& world, std::uint64_t seed);

// For each group of a Pinning, how many values of each trait can matter.
using TraitCounts = std::array<int, kTraitCount>;
std::vector<TraitCounts> pinnable(const Traffic& traffic);

}  // namespace lanewise
