// What a standing body takes up of a road.
#pragma once

#include <optional>

#include "planning/frenet_road.hpp"

namespace lanewise {

// The box in Frenet coordinates that `ego` would touch where it really touches `box`, as it drives
// parallel to the line from `s` on. So it allows for the nose swinging out in a bend. There is none
// if the box is clear of the road.
std::optional<Box> footprint(const FrenetRoad& road, const Body& ego, float s, const Box& box);

}  // namespace lanewise
