// A guess at the effort that is left until a goal is reached at its time, speed and heading.
#pragma once

#include <vector>

#include "map/goal.hpp"

namespace lanewise {

class GoalCost {
 public:
  explicit GoalCost(const Goal& goal);

  // In (m/s^2)^2 s, as the squared acceleration adds up over a drive.
  float operator()(const Box& body, float speed, double time) const;

 private:
  struct Target {
    const Goal::Arrival* arrival;
    std::vector<Segment> outline;  // of its area, or else the centre lines of the goal's sections
  };

  static float cost_of(const Target& target, const Box& body, float speed, double time);

  std::vector<Target> targets_;
};

}  // namespace lanewise
