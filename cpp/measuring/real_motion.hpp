// How a vehicle that is moved along trajectories really moves, and whether a car could.
#pragma once

#include "measuring/sample.hpp"
#include "simulation/trajectory.hpp"

namespace lanewise {

class RealMotion {
 public:
  // Before a step of `duration` seconds. `plan` is empty if controls move the vehicle.
  void begin_step(const World& world, int ego, std::span<const State> plan, double duration);

  // In m/s forward and to the left, after the sub-step that began at `since`.
  Vector velocity(const World& world, int ego, double since);

  void note_impossible(double time) { impossible_since_ = min(impossible_since_, time); }
  void report(Readings& readings) const;

 private:
  std::vector<State> rows_;  // between which it moves in straight lines in this step
  double impossible_since_ = kInfinity;
};

}  // namespace lanewise
