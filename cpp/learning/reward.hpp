// The built-in reward terms of one step of the ego or of a player.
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
  RewardBaseline() = default;
  RewardBaseline(const World& world, int slot);

  double time = 0;
  float heading = 0, speed = 0, potential = 0;
};

// The terms, weighted.
RewardTerms reward_terms(const RewardBaseline& before, const World& after, int slot,
                         const Reward& reward);

}  // namespace lanewise
