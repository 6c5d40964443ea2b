// The metrics of one player's episode, taken after each sub-step up to its outcome.
#pragma once

#include <utility>
#include <vector>

#include "measuring/comfort.hpp"
#include "measuring/rss.hpp"
#include "simulation/step.hpp"

namespace lanewise {

inline constexpr float kCollisionHorizon = 3;  // s; the longest time to collision

class Meter {
 public:
  Meter(const World& start, int ego, const Rss& rss);

  // Steps the world, and measures it meanwhile.
  void step(World& world, double duration, std::span<const Plan> plans = {});

  // Measures a world that was assembled from another simulator's, which has judged its outcome.
  void measure_hosted(World& world, Outcome outcome);

  int steps() const { return steps_; }
  // By name, in SI units. One that the episode does not define is NaN.
  std::vector<std::pair<const char*, double>> metrics() const;

 private:
  void measure_substep(const World& world, const Passage* swept);
  void measure_encounter(const World& world, int other);
  void note_collision(bool is_at_fault);
  void note_braking(const World& world, int other, float gap);

  int ego_;  // the slot that is measured
  Rss rss_;
  MotionHistory history_;
  double start_, time_;
  float first_distance_, last_distance_;  // m to the goal, while a way leads there
  std::int64_t first_follower_;           // an id
  Outcome outcome_;

  int steps_ = 0;
  double speed_sum_ = 0;
  double excess_distance_ = 0;  // m; the integral of the speed above the limit
  double violating_time_ = 0;   // s
  float least_time_ = kCollisionHorizon, least_gap_ = kInfinity, least_minded_gap_ = kInfinity;
  float forced_braking_ = 0;
  bool is_at_fault_ = false;
};

}  // namespace lanewise
