// What a player does wrong in each step, by the rules of the score.
//
// It uses the benchmark's own watches, but shows them the ends of steps and not every sub-step.
#pragma once

#include <array>

#include "measuring/courtesy.hpp"
#include "measuring/lane_keeping.hpp"
#include "measuring/margin.hpp"
#include "measuring/signals.hpp"
#include "rewards/strain.hpp"

namespace lanewise {

// The score's tolerances, which benchmark/score.py takes from here.
inline constexpr float kMostTailgating = 1, kMostStraddling = 8;  // s
inline constexpr float kMostForcedBraking = 4;                    // m/s^2

// Of one step. docs/driving-well.md defines each as the reward term of its name.
struct Faults {
  float pace = 0, lateness = 0, wrong_lane = 0, detour = 0, speeding = 0, cornering = 0;
  float impact = 0, red_light = 0, offence = 0;
  float margin = 0, courtesy = 0, discomfort = 0;
  float closeness = 0, unrest = 0, dithering = 0;
};

// Unweighted, so that their sums over an episode can be bounded.
inline constexpr std::array kCostNames{"collision", "rules", "discomfort", "headway"};
using Costs = std::array<float, kCostNames.size()>;

class Monitor {
 public:
  Monitor(const World& start, int slot);

  // After each step. The faults take longer to find than the costs, and stay 0 unless wanted.
  void measure(const World& world, bool wants_faults);

  const Costs& costs() const { return costs_; }
  const Faults& faults() const { return faults_; }

 private:
  // The score takes a part's points once, however long its bound is broken. So a spell is charged
  // for its worst moment alone, and what has been paid is slowly forgotten.
  class Spell {
   public:
    float charge(float severity, float elapsed);

   private:
    float paid_ = 0;
  };

  // What the watches have counted so far.
  struct Counts {
    int red_lights = 0, offences = 0, discourtesies = 0;
    float tailgating = 0;  // s
  };

  Counts count_anew();
  float change_of_acceleration(const Sample& sample);
  float measure_unrest(const Sample& sample, float change);
  float measure_dithering(float change, float elapsed);
  void find_faults(const Sample& sample, const Counts& added, float strain);

  int slot_;
  double time_;
  float distance_, lateness_;  // m to the goal, and from 0 to 1
  float tailgating_ = 0;       // s on end
  float acceleration_ = 0;     // m/s^2
  float recent_change_ = 0;    // m/s^2 by which that has lately changed
  float aim_ = 0;              // m to the left
  float line_ = 0;             // m left of the centre line, as last commanded
  Counts counts_;
  Spell margin_spell_, courtesy_spell_, discomfort_spell_;
  Costs costs_{};
  Faults faults_, totals_;  // the totals only of those that have a ceiling

  StrainGauge strain_;
  SignalWatch signals_;
  LaneWatch lanes_;
  MarginWatch margin_;
  CourtesyWatch courtesy_;
};

}  // namespace lanewise
