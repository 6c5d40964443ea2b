#include "math/perceptron.hpp"

#include <stdexcept>

#include "math/scalar.hpp"
#include "math/vectors.hpp"

namespace lanewise {

namespace {

constexpr int kBlock = 64;  // outputs, whose sums stay in registers

LANEWISE_VECTORISED void apply_block(const float* block, std::span<const float> inputs, float floor,
                                     float* outputs) {
  float sums[kBlock];
  std::copy_n(block, kBlock, sums);
  for (const float input : inputs) {
    block += kBlock;
    for_each_slot(kBlock, [&](int k) { sums[k] += input * block[k]; });
  }
  for_each_slot(kBlock, [&](int k) { outputs[k] = max(sums[k], floor); });
}

}  // namespace

Perceptron::Perceptron(std::vector<float> mean, std::vector<float> scale, float clip)
    : mean_(std::move(mean)), scale_(std::move(scale)), clip_(clip), widest_(inputs()) {
  if (mean_.empty() || scale_.size() != mean_.size())
    throw std::invalid_argument("one mean and one scale for each input");
}

void Perceptron::add_layer(std::span<const float> weights, std::span<const float> bias) {
  const std::size_t width = outputs(), blocks = (bias.size() + kBlock - 1) / kBlock;
  if (weights.size() != width * bias.size()) throw std::invalid_argument("the layers do not fit");
  Layer layer{outputs(), static_cast<int>(bias.size()),
              std::vector<float>(blocks * (width + 1) * kBlock)};
  for (std::size_t output = 0; output < bias.size(); ++output) {
    float* const column = &layer.blocks[output / kBlock * (width + 1) * kBlock + output % kBlock];
    column[0] = bias[output];
    for (std::size_t input = 0; input < width; ++input) {
      column[(input + 1) * kBlock] = weights[output * width + input];
    }
  }
  widest_ = max(widest_, static_cast<int>(blocks * kBlock));
  layers_.push_back(std::move(layer));
}

void Perceptron::apply(std::span<const float> rows, float* results) const {
  [[maybe_unused]] const FlushDenormals flushing;
  std::vector<float> buffers(2 * widest_);
  float *values = buffers.data(), *next = values + widest_;
  for (; std::ssize(rows) >= inputs(); rows = rows.subspan(inputs())) {
    for (int k = 0; k < inputs(); ++k) {
      values[k] = clamp((rows[k] - mean_[k]) / scale_[k], -clip_, clip_);
    }
    for (const Layer& layer : layers_) {
      const float floor = &layer == &layers_.back() ? -kInfinity : 0;
      const std::span<const float> given(values, layer.inputs);
      for (int first = 0; first < layer.outputs; first += kBlock) {
        apply_block(&layer.blocks[first * (given.size() + 1)], given, floor, next + first);
      }
      std::swap(values, next);
    }
    results = std::copy_n(values, outputs(), results);
  }
}

}  // namespace lanewise
