// The built-in reward terms of one step of a player.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "rewards/monitor.hpp"
#include "world/world.hpp"

namespace lanewise {

// Each term's name and default weight.
std::vector<std::pair<std::string, double>> reward_terms();
int reward_term_count();

// What the terms need to know of the moment before the step.
struct RewardBaseline {
  RewardBaseline() = default;
  RewardBaseline(const World& world, int slot);

  double time = 0;
  float heading = 0, speed = 0, potential = 0;
};

class Reward {
 public:
  // `weights` are in the order of reward_terms(). `discount` is the learner's, with which the
  // shaping term leaves the best policy unchanged.
  Reward(std::vector<double> weights, float discount);

  // Whether any term that counts needs a monitor's faults.
  bool needs_faults() const { return needs_faults_; }

  // Writes the weighted terms, each `stride` numbers after the one before.
  void write_terms(const RewardBaseline& before, const World& after, int slot, const Faults& faults,
                   double* terms, std::ptrdiff_t stride) const;

 private:
  std::vector<double> weights_;
  float discount_;
  bool needs_faults_ = false;
};

}  // namespace lanewise
