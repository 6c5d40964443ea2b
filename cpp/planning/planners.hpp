// The planners that search, from a view to a trajectory.
#pragma once

#include "planning/mcts.hpp"
#include "runtime/registry.hpp"
#include "simulation/trajectory.hpp"

namespace lanewise {

// What a planner carries from one plan to the next, besides its target lane.
struct PlannerState {
  float acceleration = 0, bend = 0;  // as the last step left them
  float move_left = 0;               // m; the lattice's
  Macros macros;                     // the tree's,
  double first_stage = 0;            // from this second on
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
