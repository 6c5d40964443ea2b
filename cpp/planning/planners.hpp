// The planners that search, from a view to a trajectory.
#pragma once

#include <optional>

#include "planning/maneuver.hpp"
#include "runtime/registry.hpp"
#include "simulation/estimation.hpp"
#include "simulation/trajectory.hpp"

namespace lanewise {

// What a planner carries from one plan to the next, besides its command.
struct PlannerState {
  double since = 0;  // s; when it took over
  std::optional<Handling> handling;
  TrafficEstimate traffic;
  Maneuvers plan;          // what it has yet to do,
  double first_stage = 0;  // from this second of the clock on
  float risk = 0;          // of that plan, when it was found
  // Another simulator does not keep these two for it.
  Wait wait;
  int stopped_at = kNone;
};

struct PlannerResult {
  std::vector<State> trajectory;
  Command command;  // the nearest to it that the lane tracker can carry out
  PlannerState state;
};

// A planner plans on `predict` of the view, and covers at least `duration` seconds.
using Planner = PlannerResult(const View& view, const PlannerState& last, double duration,
                              const Options& options);

}  // namespace lanewise
