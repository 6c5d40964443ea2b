// How a policy's outputs give actions their probabilities. Both kinds have the same functions.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "learning/network.hpp"
#include "math/random.hpp"
#include "math/scalar.hpp"

namespace lanewise {

// The loss's derivatives by what a distribution gives.
struct LossSlopes {
  float log_probability, entropy;  // the first is the action's
  // For choices alone: by the mean of -log p over the possible ones, and by the logarithm of the
  // factor by which the mask raises their probabilities.
  float surprise, stray;
};

// The softmax of a sample's logits. An action is one number, the index of the choice.
// Choices that `mask` rules out have no probability; it is null if all are possible.
class Categorical {
 public:
  // Keeps the probabilities in the sample's slopes, until `write_slopes` replaces them.
  Categorical(const Network& network, NetworkPass& pass, int sample, const bool* mask)
      : size_(network.policy_outputs()),
        logits_(pass.outputs(network.heads().policy, sample)),
        mask_(mask),
        probabilities_(pass.slopes(network.heads().policy, sample)) {
    float largest = -kInfinity, total = 0;
    for (int k = 0; k < size_; ++k) largest = is_possible(k) ? max(largest, logits_[k]) : largest;
    for (int k = 0; k < size_; ++k) {
      total += probabilities_[k] = is_possible(k) ? std::exp(logits_[k] - largest) : 0;
    }
    for (int k = 0; k < size_; ++k) probabilities_[k] *= 1 / total;
    log_total_ = largest + std::log(total);
  }

  void draw(Random& random, float* action) const {
    int choice = 0;
    float left = random.unit();
    for (int k = 0; k < size_ && left >= 0; ++k) {
      left -= probabilities_[k];
      if (probabilities_[k] > 0) choice = k;  // the last such takes what rounding leaves over
    }
    *action = static_cast<float>(choice);
  }

  float log_probability(const float* action) const {
    return logits_[static_cast<int>(*action)] - log_total_;
  }

  float entropy() const {
    float sum = 0;
    for (int k = 0; k < size_; ++k) sum -= probabilities_[k] * (logits_[k] - log_total_);
    return sum;
  }

  void write_slopes(const float* action, const LossSlopes& by) {
    int possible = 0;
    for (int k = 0; k < size_; ++k) possible += is_possible(k);
    const float offset = entropy() - log_total_,
                evenly = by.surprise / static_cast<float>(possible);
    for (int k = 0; k < size_; ++k) {
      probabilities_[k] *= by.surprise - by.log_probability - by.entropy * (logits_[k] + offset);
      probabilities_[k] -= is_possible(k) ? evenly : 0;
    }
    probabilities_[static_cast<int>(*action)] += by.log_probability;
    if (mask_) add_stray_slopes(by.stray);
  }

 private:
  void add_stray_slopes(float by_stray) {
    constexpr float kLargestExponent = 50, kNegligible = 1e-6f;
    const auto odds = [&](int k) {
      return std::exp(min(logits_[k] - log_total_, kLargestExponent));
    };
    float stray = 0;
    for (int k = 0; k < size_; ++k) stray += mask_[k] ? 0 : odds(k);
    for (int k = 0; k < size_ && stray > kNegligible; ++k) {
      probabilities_[k] += by_stray * odds(k) * (mask_[k] ? -stray : 1) / (1 + stray);
    }
  }

  bool is_possible(int k) const { return !mask_ || mask_[k]; }

  int size_;
  const float* logits_;
  const bool* mask_;
  float* probabilities_;
  float log_total_;
};

// Independent normal distributions around a sample's outputs.
class Gaussian {
 public:
  Gaussian(const Network& network, NetworkPass& pass, int sample)
      : size_(network.policy_outputs()),
        means_(pass.outputs(network.heads().policy, sample)),
        log_deviations_(pass.outputs(network.heads().log_deviation, sample)),
        mean_slopes_(pass.slopes(network.heads().policy, sample)),
        deviation_slopes_(pass.slopes(network.heads().log_deviation, sample)) {}

  void draw(Random& random, float* action) const {
    for (int k = 0; k < size_; ++k) {
      // Box and Muller's transform, since the draws must follow the very density that is learned.
      const float radius = std::sqrt(-2 * std::log(1 - random.unit()));
      const float angle = 2 * std::numbers::pi_v<float> * random.unit();
      action[k] = means_[k] + std::exp(log_deviations_[k]) * radius * std::cos(angle);
    }
  }

  float log_probability(const float* action) const {
    float sum = 0;
    for (int k = 0; k < size_; ++k) {
      sum -= 0.5f * square(standard_score(action, k)) + log_deviations_[k] + kLogRootOfTwoPi;
    }
    return sum;
  }

  float entropy() const {
    float sum = 0;
    for (int k = 0; k < size_; ++k) sum += 0.5f + log_deviations_[k] + kLogRootOfTwoPi;
    return sum;
  }

  void write_slopes(const float* action, const LossSlopes& by) {
    for (int k = 0; k < size_; ++k) {
      const float score = standard_score(action, k);
      mean_slopes_[k] = by.log_probability * score * std::exp(-log_deviations_[k]);
      deviation_slopes_[k] = by.log_probability * (square(score) - 1) + by.entropy;
    }
  }

 private:
  static constexpr float kLogRootOfTwoPi = 0.91893853f;

  float standard_score(const float* action, int k) const {
    return (action[k] - means_[k]) * std::exp(-log_deviations_[k]);
  }

  int size_;
  const float *means_, *log_deviations_;
  float *mean_slopes_, *deviation_slopes_;
};

// Calls use(distribution) with the policy's for one sample of a forward pass.
template <class Use>
void with_distribution(const Network& network, NetworkPass& pass, int sample, const bool* mask,
                       Use use) {
  if (network.is_discrete()) return use(Categorical(network, pass, sample, mask));
  use(Gaussian(network, pass, sample));
}

}  // namespace lanewise
