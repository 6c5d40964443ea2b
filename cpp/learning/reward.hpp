// The built-in reward terms of one step of the ego, before their weights.
#pragma once

#include <array>

#include "world/world.hpp"

namespace lanewise {

inline constexpr std::array kRewardTermNames{"goal", "collision", "offroad",   "speed",
                                             "time", "comfort",   "proximity", "shaping"};
using RewardTerms = std::array<float, kRewardTermNames.size()>;

// What the terms need to know of the moment before the step.
struct RewardBaseline {
  explicit RewardBaseline(const World& world);

  double time;
  float heading, speed, potential;
};

// `discount` is the learner's, for the shaping term to leave the best policy unchanged.
RewardTerms reward_terms(const RewardBaseline& before, const World& after, float discount);

}  // namespace lanewise
