// Where the ego really gets in another's way. A conflict's bounds are those of two cars on their
// centre lines, so they may leave a metre to spare or none at all.
#pragma once

#include "driving/meetings.hpp"
#include "planning/frenet_road.hpp"

namespace lanewise {

// Metres that the world's ego, at `s` on the road, can go while the other still passes it safely.
// It is the conflict's own entry unless the ego is about to give way there.
float way_to_edge(const World& world, const FrenetRoad& road, float s, const Meeting& with);

}  // namespace lanewise
