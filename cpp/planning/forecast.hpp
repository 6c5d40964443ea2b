// Where the other road users will be. One forecast serves all of the ego's plans.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "planning/frenet_road.hpp"

namespace lanewise {

inline constexpr float kPlanningStep = 0.2f;  // s between the moments that a planner looks at

// A road user on or near the road at one moment, in Frenet coordinates.
struct Occupant {
  Box box;
  Vector reach;          // half the box's extent along the road and across it
  float speed, braking;  // m/s, m/s^2
  float margin;          // m to keep beside it
  bool stays_put;        // it is parked, or as good as parked
  std::uint64_t bit;     // stands for it in a set of those who move; 0 if it stands
};

// How far a vehicle has got along its own way at one moment.
struct Progress {
  float distance, speed;         // m and m/s, as expected
  float at_most, speed_at_most;  // if it does not slow down
};

class Forecast {
 public:
  // `world` comes from `predict`, so it holds nothing of the true drivers. The ego is at `s`.
  Forecast(const World& world, const FrenetRoad& road, float s, int steps);

  // After `step` planning steps.
  std::span<const Occupant> occupants(int step) const { return occupants_[step]; }

  // The bit of the vehicle in a slot; 0 if it stands, or is not among the nearest.
  std::uint64_t bit_of(int slot) const {
    return numbers_[slot] == kNone ? 0 : std::uint64_t{1} << numbers_[slot];
  }
  // Of one that has a bit.
  const Progress& progress(int step, int slot) const {
    return progress_[step * moving_.size() + numbers_[slot]];
  }

 private:
  void roll_forward(const World& world);
  void add_standing(const World& world, const FrenetRoad& road, float s, int slot);
  void add_moving(const World& world, const FrenetRoad& road, int slot);

  std::vector<int> moving_;                       // slots
  std::vector<int> numbers_;                      // by slot: the index in `moving_`, or kNone
  std::vector<Progress> progress_;                // (steps + 1, moving)
  std::vector<std::vector<Occupant>> occupants_;  // by step
};

}  // namespace lanewise
