// From a path in Frenet coordinates to a trajectory that a car can drive.
#pragma once

#include "planning/search_space.hpp"
#include "simulation/trajectory.hpp"

namespace lanewise {

struct Followed {
  std::vector<State> trajectory;
  Handling handling;  // after `duration`
};

// The waypoint that ends the step in which `elapsed` seconds have passed; the last if all have.
const Waypoint& waypoint_after(const FrenetPath& path, double elapsed);

// Steers the single-track model along a path. The trajectory has a row at `duration`, and goes
// on to show the intent. Where the path ends, the vehicle brakes to a stop.
Followed follow_path(const SearchSpace& space, const FrenetPath& path, double duration);

}  // namespace lanewise
