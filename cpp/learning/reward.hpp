// The built-in reward terms of one step of the ego.
#pragma once

#include <array>

#include "world/world.hpp"

namespace lanewise {

inline constexpr std::array kRewardTermNames{"goal",    "collision", "offroad", "speed",  "time",
                                             "comfort", "proximity", "lane",    "shaping"};
using RewardTerms = std::array<double, kRewardTermNames.size()>;

struct Reward {
  RewardTerms weights;
  float discount;  // the learner's, for the shaping term to leave the best policy unchanged
};

// What the terms need to know of the moment before the step.
struct RewardBaseline {
  explicit RewardBaseline(const World& world);

  double time;
  float heading, speed, potential;
};

// The terms, weighted.
RewardTerms reward_terms(const RewardBaseline& before, const World& after, const Reward& reward);

}  // namespace lanewise
