// Putting a scenario's vehicles on the road, each where it can stop behind the one in front.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Everyone can stop in time even if they begin to brake this late.
inline constexpr float kSpawnReaction = 0.2f;  // s

// A world for `traffic`, to be reset before use. Throws if the traffic does not fit the map.
World make_world(std::shared_ptr<const Map> map, std::shared_ptr<const Goal> goal,
                 std::shared_ptr<const Traffic> traffic, double time_limit, double substep);

// Starts the episode of `seed`, whatever ran before. The ego gets id 0. Allocates nothing.
void reset(World& world, std::uint64_t seed);

// Replaces background vehicles that have left the traffic's window with new ones at its other end.
void recycle(World& world);

}  // namespace lanewise
