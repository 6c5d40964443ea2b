#include "learning/ppo_update.hpp"

#include <array>
#include <bit>
#include <stdexcept>

#include "learning/distributions.hpp"
#include "math/vectors.hpp"

namespace lanewise {

namespace {

// Each shard costs a sum over all parameters, and there is no more parallel work than shards.
constexpr int kShardSamples = 132, kMostShards = 32;

// The `index`th of `count` nearly equal parts.
std::span<const std::int64_t> part_of(std::span<const std::int64_t> all, std::size_t index,
                                      std::size_t count) {
  const std::size_t first = all.size() * index / count, end = all.size() * (index + 1) / count;
  return all.subspan(first, end - first);
}

int parts_of(std::size_t size, int most_in_one) {
  return static_cast<int>((size + most_in_one - 1) / most_in_one);
}

void add(Losses& sum, const Losses& part) {
  sum.policy += part.policy;
  sum.value += part.value;
  sum.entropy += part.entropy;
  sum.clipped_share += part.clipped_share;
}

LANEWISE_VECTORISED float norm_of(std::span<const float> values) {
  constexpr std::size_t kSums = 32;  // which do not wait for one another
  std::array<float, kSums> sums{};
  for (; values.size() >= kSums; values = values.subspan(kSums)) {
    for_each_slot(kSums, [&](int k) { sums[k] += square(values[k]); });
  }
  float total = 0;
  for (const float sum : sums) total += sum;
  for (const float value : values) total += square(value);
  return std::sqrt(total);
}

LANEWISE_VECTORISED void take_adam_step(const float* gradient, float gain, AdamState state,
                                        AdamStep step, std::size_t first, int count) {
  for_each_index(count, [&](int index) {
    const std::size_t k = first + index;
    const float slope = gain * gradient[k];
    state.mean[k] += (1 - step.mean_decay) * (slope - state.mean[k]);
    state.mean_square[k] += (1 - step.square_decay) * (square(slope) - state.mean_square[k]);
    const float spread = std::sqrt(state.mean_square[k]) + step.epsilon;
    state.parameters[k] -= step.rate * state.mean[k] / spread;
  });
}

}  // namespace

PpoUpdate::PpoUpdate(Network& network, int threads)
    : network_(network), pool_(threads), passes_(threads, NetworkPass(network)) {}

Losses PpoUpdate::differentiate(const Samples& samples, std::span<const std::int64_t> chosen,
                                LossWeights weights, float* gradient) {
  check(samples, chosen);
  // A power of two divides evenly among the usual numbers of threads.
  const unsigned fewest = min(parts_of(chosen.size(), kShardSamples), kMostShards);
  const int shards = chosen.empty() ? 0 : static_cast<int>(std::bit_ceil(fewest));
  while (std::ssize(gradients_) < shards) gradients_.emplace_back(network_);

  const std::size_t width = network_.features();
  std::array<Losses, kMostShards> losses{};
  pool_.for_each_task(shards, [&](int shard, int thread) {
    [[maybe_unused]] const FlushDenormals flushing;
    NetworkPass& pass = passes_[thread];
    const auto own = part_of(chosen, shard, shards);
    for (int turn = 0, turns = parts_of(own.size(), NetworkPass::kMostSamples); turn < turns;
         ++turn) {
      const auto some = part_of(own, turn, turns);
      const int count = static_cast<int>(some.size());
      for (int k = 0; k < count; ++k) {
        constexpr int kAhead = 4;  // the samples lie anywhere in a large array
        prefetch(&samples.features[some[min(k + kAhead, count - 1)] * width],
                 width * sizeof(float));
        pass.set_features(k, &samples.features[some[k] * width]);
      }
      pass.forward(count);
      const auto all = static_cast<float>(chosen.size());
      add(losses[shard], write_slopes(samples, some, weights, all, pass));
      pass.backward(count, gradients_[shard], turn == 0);
    }
  });

  const auto blocks = network_.blocks();
  pool_.for_each_task(static_cast<int>(blocks.size()), [&](int block, int) {
    Gradient::write_sum(network_, std::span(gradients_).first(shards), blocks[block], gradient);
  });
  Losses total;
  for (const Losses& part : losses) add(total, part);
  return total;
}

void PpoUpdate::descend(const float* gradient, AdamState state, AdamStep step) {
  const float norm = norm_of({gradient, network_.parameter_count()});
  const float gain = norm > step.max_norm ? step.max_norm / norm : 1;
  const auto blocks = network_.blocks();
  pool_.for_each_task(static_cast<int>(blocks.size()), [&](int block, int) {
    [[maybe_unused]] const FlushDenormals flushing;
    network_.for_each_range(blocks[block], [&](std::size_t first, std::size_t count) {
      take_adam_step(gradient, gain, state, step, first, static_cast<int>(count));
    });
    network_.load(state.parameters, blocks[block]);
  });
}

void PpoUpdate::check(const Samples& samples, std::span<const std::int64_t> chosen) const {
  const std::size_t count = samples.returns.size();
  bool fits = samples.features.size() == count * network_.features() &&
              samples.actions.size() == count * network_.action_width() &&
              samples.log_probabilities.size() == count && samples.advantages.size() == count &&
              samples.weights.size() == count &&
              (samples.masks.empty() || samples.masks.size() == count * network_.policy_outputs());
  const float choices = static_cast<float>(network_.policy_outputs());
  for (const std::size_t sample : chosen) {
    fits = fits && sample < count;
    if (!fits || !network_.is_discrete()) continue;
    fits = samples.actions[sample] >= 0 && samples.actions[sample] < choices;
  }
  if (!fits) throw std::invalid_argument("the samples do not fit the network");
}

// For some of a minibatch of `count`. Returns what they add to its losses.
Losses PpoUpdate::write_slopes(const Samples& samples, std::span<const std::int64_t> chosen,
                               LossWeights weights, float count, NetworkPass& pass) const {
  Losses losses;
  for (int k = 0; k < std::ssize(chosen); ++k) {
    const std::size_t sample = chosen[k];
    const float* const action = &samples.actions[sample * network_.action_width()];
    const float advantage = samples.advantages[sample], share = samples.weights[sample] / count;
    const bool* const mask =
        samples.masks.empty() ? nullptr : &samples.masks[sample * network_.policy_outputs()];
    with_distribution(network_, pass, k, mask, [&](auto policy) {
      const float ratio =
          std::exp(policy.log_probability(action) - samples.log_probabilities[sample]);
      const float clipped = clamp(ratio, 1 - weights.clip_range, 1 + weights.clip_range);
      const float gain = ratio * advantage, clipped_gain = clipped * advantage;
      losses.policy -= share * min(gain, clipped_gain);
      losses.entropy += share * policy.entropy();
      losses.clipped_share += ratio != clipped ? share : 0;
      policy.write_slopes(action,
                          {gain > clipped_gain ? 0 : -share * gain, -share * weights.entropy,
                           share * weights.revival, share * kStrayWeight});
    });
    const float error = *pass.outputs(network_.heads().value, k) - samples.returns[sample];
    losses.value += share * square(error);
    *pass.slopes(network_.heads().value, k) = 2 * share * weights.value * error;
  }
  return losses;
}

}  // namespace lanewise
