// The metrics of one player's episode, taken after each sub-step up to its outcome.
#pragma once

#include <vector>

#include "measuring/collisions.hpp"
#include "measuring/comfort.hpp"
#include "measuring/courtesy.hpp"
#include "measuring/lane_keeping.hpp"
#include "measuring/margin.hpp"
#include "measuring/progress.hpp"
#include "measuring/real_motion.hpp"
#include "measuring/rss.hpp"
#include "measuring/signals.hpp"
#include "simulation/step.hpp"

namespace lanewise {

class Meter {
 public:
  Meter(const World& start, int ego, const Rss& rss);

  // Steps the world, and measures it meanwhile.
  void step(World& world, double duration, std::span<const Plan> plans = {});

  // Measures a world that was assembled from another simulator's, which has judged its outcome.
  // Unless `was_feasible`, the plan that led there is taken to have moved the ego impossibly.
  void measure_hosted(World& world, Outcome outcome, bool was_feasible);

  int steps() const { return steps_; }
  Readings readings() const;

 private:
  Sample take_sample(const World& world);
  void measure(const Sample& sample, const Passage* swept);

  int ego_;  // the slot that is measured
  Rss rss_;
  double start_, time_;
  Outcome outcome_;
  bool steers_itself_;  // and no noise does
  std::vector<int> nearby_;

  int steps_ = 0;
  double speed_sum_ = 0;
  double violating_time_ = 0;  // s
  RealMotion motion_;
  MotionHistory history_;
  CollisionWatch collisions_;
  ProgressWatch progress_;
  SignalWatch signals_;
  LaneWatch lanes_;
  MarginWatch margin_;
  CourtesyWatch courtesy_;
};

}  // namespace lanewise
