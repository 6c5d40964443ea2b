// From a course in Frenet coordinates to a trajectory that a car can drive.
#pragma once

#include "planning/situation.hpp"
#include "simulation/trajectory.hpp"

namespace lanewise {

// The course after `elapsed` seconds; its last waypoint if it is over by then.
Waypoint waypoint_after(const Course& course, double elapsed);

// Steers the single-track model along a course. The trajectory has a row at `duration`, and goes
// on to show the intent. Where the course ends, the vehicle brakes to a stop.
std::vector<State> follow_course(const Situation& situation, const Course& course, double duration);

}  // namespace lanewise
