// A vehicle's route, lane changes included, as planners' authors get it: its lanes, and a line
// along them. Each lane change is made as early as the road allows.
#pragma once

#include <vector>

#include "world/world.hpp"

namespace lanewise {

// From the own lane to the goal's. Each is a successor or a neighbour of the one before. Where no
// way leads to a goal, they are those that the vehicle would follow within sight.
std::vector<int> route_lanes(const World& world, int slot);

// Laid out as one row of a float64 array.
struct ReferencePoint {
  double s;  // m along the path, from abreast of the rear axle
  double x, y, heading;
  double left_bound, right_bound;  // m to the left of the path
  double speed_limit;
};

struct ReferencePath {
  std::vector<ReferencePoint> points;  // at whole metres, among which are 0 and 1
  float dead_end = kInfinity;          // the s at which it ends in one
};

// It is cut short where the lanes end. Lane changes that are possible at once count as made.
ReferencePath reference_path(const World& world, int slot, float ahead, float behind);

}  // namespace lanewise
