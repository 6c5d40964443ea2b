// Where the other vehicles will be on a road. One forecast serves all of the ego's plans.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "planning/frenet_road.hpp"

namespace lanewise {

inline constexpr float kPlanningStep = 0.2f;  // s between the moments that a planner looks at

// One vehicle at one moment, in Frenet coordinates.
struct PredictedVehicle {
  Box box;
  Vector reach;  // half the box's extent along the road and across it
  float speed;
  std::uint64_t bit;  // stands for the vehicle in a set of them
};

class Forecast {
 public:
  // `world` comes from `predict`, so it holds nothing of the true drivers.
  Forecast(const World& world, const FrenetRoad& road, int steps);

  // Those on or near the road after `step` planning steps, by rising `s`, from about `from` on.
  std::span<const PredictedVehicle> at(int step, float from) const {
    const Moment& moment = moments_[step];
    const float mark =
        clamp(from / kMarkSpacing, 0.0f, static_cast<float>(moment.marks.size() - 1));
    return std::span(moment.predicted).subspan(moment.marks[static_cast<int>(mark)]);
  }

  // Along the road, of any of them.
  float lowest_speed(int step) const { return moments_[step].lowest_speed; }

  // Half the greatest extent of any of them along the road.
  float longest_reach() const { return longest_reach_; }

 private:
  static constexpr float kMarkSpacing = 4;  // m

  struct Moment {
    std::vector<PredictedVehicle> predicted;
    std::vector<int> marks;  // at evenly spaced `s`: how many occupants come before
    float lowest_speed = kInfinity;

    void sort(float length);
  };

  void play_out(World world, const FrenetRoad& road, std::span<const int> slots);

  std::vector<Moment> moments_;
  float longest_reach_ = 0;
};

}  // namespace lanewise
