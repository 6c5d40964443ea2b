// The two planners, from a view to a trajectory.
#pragma once

#include "planning/mcts.hpp"
#include "simulation/trajectory.hpp"

namespace lanewise {

// What a planner carries from one plan to the next, besides its target lane.
struct Recollection {
  float acceleration = 0, bend = 0;  // as the last step left them
  float swerve_left = 0;             // m; the lattice's
  Macros macros;                     // the tree's,
  double first_stage = 0;            // from this second on
};

struct Proposal {
  std::vector<State> trajectory;
  Command command;  // the nearest to it that the lane tracker can carry out
  Recollection recollection;
};

// Both plan on `predict` of the view, and cover at least `duration` seconds.
Proposal plan_by_lattice(const View& view, const Recollection& last, double duration,
                         const Preferences& preferences, int beam_width);
Proposal plan_by_tree(const View& view, const Recollection& last, double duration,
                      const Preferences& preferences, int iterations);

}  // namespace lanewise
