// The gradient of PPO's loss on a minibatch, and Adam's step along it, on all threads.
//
// No result depends on the number of threads: a minibatch is cut into shards by its size alone, and
// their gradients are added in a fixed order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learning/network.hpp"
#include "runtime/thread_pool.hpp"

namespace lanewise {

// Each has a row for each sample.
struct Samples {
  std::span<const float> features, actions;  // as wide as the network takes and gives them
  std::span<const float> log_probabilities, advantages, returns;
  std::span<const float> weights;    // by which its loss is multiplied
  std::span<const bool> masks = {};  // of the possible choices; empty if all are
};

// Of a loss that lowers the logits of masked choices, so that an agent hardly ever needs the mask.
inline constexpr float kStrayWeight = 0.01f;

struct LossWeights {
  float clip_range, value, entropy, revival = 0;
};

// Means over a minibatch.
struct Losses {
  double policy = 0, value = 0, entropy = 0, clipped_share = 0;
};

// Flat vectors, each of the network's parameter_count().
struct AdamState {
  float *parameters, *mean, *mean_square;
};

// parameter -= rate * mean / (sqrt(mean_square) + epsilon)
struct AdamStep {
  float rate, epsilon;
  float mean_decay, square_decay;
  float max_norm;  // a longer gradient is shortened to this first
};

class PpoUpdate {
 public:
  // `network` has to outlive it.
  PpoUpdate(Network& network, int threads);

  const Network& network() const { return network_; }

  // Writes the flat gradient of the mean loss of the `chosen` samples. Throws if there is no such
  // sample, or its action is none of the network's.
  Losses differentiate(const Samples& samples, std::span<const std::int64_t> chosen,
                       LossWeights weights, float* gradient);

  // Changes the state, and loads the new parameters into the network.
  void descend(const float* gradient, AdamState state, AdamStep step);

 private:
  void check(const Samples& samples, std::span<const std::int64_t> chosen) const;
  Losses write_slopes(const Samples& samples, std::span<const std::int64_t> chosen,
                      LossWeights weights, float count, NetworkPass& pass) const;

  Network& network_;
  ThreadPool pool_;
  std::vector<NetworkPass> passes_;  // by thread
  std::vector<Gradient> gradients_;  // by shard
};

}  // namespace lanewise
