// How a policy's outputs give actions their probabilities. Both kinds have the same functions.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "learning/network.hpp"
#include "math/random.hpp"
#include "math/scalar.hpp"

namespace lanewise {

// The softmax of a sample's logits. An action is one number, the index of the choice.
class Categorical {
 public:
  // Keeps the probabilities in the sample's slopes, until `write_slopes` replaces them.
  Categorical(const Network& network, NetworkPass& pass, int sample)
      : size_(network.policy_outputs()),
        logits_(pass.outputs(network.heads().policy, sample)),
        probabilities_(pass.slopes(network.heads().policy, sample)) {
    float largest = logits_[0], total = 0;
    for (int k = 1; k < size_; ++k) largest = max(largest, logits_[k]);
    for (int k = 0; k < size_; ++k) total += probabilities_[k] = std::exp(logits_[k] - largest);
    for (int k = 0; k < size_; ++k) probabilities_[k] *= 1 / total;
    log_total_ = largest + std::log(total);
  }

  void draw(Random& random, float* action) const {
    int choice = 0;
    for (float left = random.unit(); choice < size_ - 1; ++choice) {
      if ((left -= probabilities_[choice]) < 0) break;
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

  // From the loss's derivatives by the action's log probability and by the entropy.
  void write_slopes(const float* action, float by_log_probability, float by_entropy) {
    const float offset = entropy() - log_total_;
    for (int k = 0; k < size_; ++k) {
      probabilities_[k] *= -by_log_probability - by_entropy * (logits_[k] + offset);
    }
    probabilities_[static_cast<int>(*action)] += by_log_probability;
  }

 private:
  int size_;
  const float* logits_;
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

  void write_slopes(const float* action, float by_log_probability, float by_entropy) {
    for (int k = 0; k < size_; ++k) {
      const float score = standard_score(action, k);
      mean_slopes_[k] = by_log_probability * score * std::exp(-log_deviations_[k]);
      deviation_slopes_[k] = by_log_probability * (square(score) - 1) + by_entropy;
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
void with_distribution(const Network& network, NetworkPass& pass, int sample, Use use) {
  if (network.is_discrete()) return use(Categorical(network, pass, sample));
  use(Gaussian(network, pass, sample));
}

}  // namespace lanewise
