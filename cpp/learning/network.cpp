#include "learning/network.hpp"

#include <algorithm>
#include <stdexcept>

#include "math/scalar.hpp"
#include "math/vectors.hpp"

namespace lanewise {

namespace {

constexpr int kBlockOutputs = 16;  // a line of the cache, so that no two threads write to one

void require(bool holds) {
  if (!holds) throw std::invalid_argument("the layers do not fit together");
}

LANEWISE_VECTORISED void normalise(const float* features, const float* mean, const float* scale,
                                   float clip, int count, float* results) {
  for_each_index(
      count, [&](int k) { results[k] = clamp((features[k] - mean[k]) / scale[k], -clip, clip); });
}

LANEWISE_VECTORISED void add(const float* terms, int count, float* sums) {
  for_each_index(count, [&](int k) { sums[k] += terms[k]; });
}

}  // namespace

Network::Network(int features, float clip, const std::vector<LayerShape>& layers, Heads heads)
    : mean_(features, 0), scale_(features, 1), clip_(clip), heads_(heads) {
  for (const LayerShape& shape : layers) {
    const int index = static_cast<int>(layers_.size()), outputs = shape.outputs;
    require(shape.source >= kFromNothing && shape.source < index && outputs > 0);
    int inputs = shape.source == kFromFeatures ? features : 0;
    if (shape.source >= 0) {
      inputs = layers_[shape.source].outputs;
      layers_[shape.source].is_hidden = true;
    }
    layers_.push_back({shape, inputs, false, Matrix(shape.source >= 0 ? outputs : 0, inputs),
                       Matrix(inputs, outputs), Matrix(1, outputs)});
    parameter_count_ += static_cast<std::size_t>(inputs + 1) * outputs;
    for (int first = 0; first < outputs; first += kBlockOutputs) {
      blocks_.push_back({index, first, min(first + kBlockOutputs, outputs)});
    }
  }
  for (const Layer& layer : layers_) require(layer.bias_at(layer.outputs) <= parameter_count_);
  require(layers_.at(heads.value).outputs == 1 && !layers_.at(heads.policy).is_hidden);
  require(is_discrete() || layers_.at(heads.log_deviation).outputs == policy_outputs());
}

void Network::load_normaliser(std::span<const float> mean, std::span<const float> scale) {
  require(mean.size() == mean_.size() && scale.size() == scale_.size());
  std::ranges::copy(mean, mean_.begin());
  std::ranges::copy(scale, scale_.begin());
}

void Network::load(const float* parameters, Block block) {
  Layer& layer = layers_[block.layer];
  for (int output = block.first; output < block.end; ++output) {
    const float* const weights = parameters + layer.weights_at(output);
    // No slope goes back to the features, so a first layer needs its weights only one way round.
    if (layer.source >= 0) std::copy_n(weights, layer.inputs, layer.weights[output]);
    const Rows<float> transposed = layer.transposed.rows();
    for (int input = 0; input < layer.inputs; ++input) transposed[input][output] = weights[input];
    layer.bias[0][output] = parameters[layer.bias_at(output)];
  }
}

Gradient::Gradient(const Network& network) {
  for (const Network::Layer& layer : network.layers_) {
    weights_.emplace_back(layer.outputs, layer.inputs);
    biases_.emplace_back(1, layer.outputs);
  }
}

void Gradient::write_sum(const Network& network, std::span<const Gradient> parts,
                         Network::Block block, float* flat) {
  const Network::Layer& layer = network.layers_[block.layer];
  network.for_each_range(block, [&](auto at, auto count) { std::fill_n(flat + at, count, 0.0f); });
  for (const Gradient& part : parts) {
    for (int output = block.first; output < block.end; ++output) {
      add(part.weights_[block.layer][output], layer.inputs, flat + layer.weights_at(output));
    }
    add(part.biases_[block.layer][0] + block.first, block.end - block.first,
        flat + layer.bias_at(block.first));
  }
}

NetworkPass::NetworkPass(const Network& network)
    : network_(network), features_(kMostSamples, network.features()) {
  for (const Network::Layer& layer : network.layers_) {
    outputs_.emplace_back(kMostSamples, layer.outputs);
    slopes_.emplace_back(kMostSamples, layer.outputs);
  }
}

void NetworkPass::set_features(int sample, const float* features) {
  normalise(features, network_.mean_.data(), network_.scale_.data(), network_.clip_,
            network_.features(), features_[sample]);
}

Rows<const float> NetworkPass::inputs_of(const LayerShape& layer) const {
  return layer.source >= 0 ? outputs_[layer.source].rows() : features_.rows();
}

void NetworkPass::forward(int samples) {
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    const Network::Layer& layer = network_.layers_[index];
    const Rows<float> outputs = outputs_[index].rows();
    multiply({.rows = samples,
              .depth = layer.inputs,
              .columns = padded(layer.outputs),
              .left = inputs_of(layer),
              .right = layer.transposed.rows(),
              .start = {layer.bias[0], 0},
              .result = outputs,
              .gate = layer.is_hidden ? outputs : Rows<float>()});
  }
}

void NetworkPass::backward(int samples, Gradient& gradient, bool are_first) {
  static constexpr float kOne = 1;
  const auto& layers = network_.layers_;
  const auto sum_so_far = [](Matrix& sums, bool is_empty) {
    return is_empty ? Rows<float>() : sums.rows();
  };
  for (int index = static_cast<int>(layers.size()) - 1; index >= 0; --index) {
    const Network::Layer& layer = layers[index];
    const Rows<const float> slopes = slopes_[index].rows();
    multiply({.rows = layer.outputs,
              .depth = samples,
              .columns = padded(layer.inputs),
              .left = slopes,
              .is_left_transposed = true,
              .right = inputs_of(layer),
              .start = sum_so_far(gradient.weights_[index], are_first),
              .result = gradient.weights_[index].rows()});
    multiply({.rows = 1,
              .depth = samples,
              .columns = padded(layer.outputs),
              .left = {&kOne, 0},
              .is_left_transposed = true,
              .right = slopes,
              .start = sum_so_far(gradient.biases_[index], are_first),
              .result = gradient.biases_[index].rows()});
    if (layer.source < 0) continue;

    const bool is_last_fed =
        std::none_of(layers.begin() + index + 1, layers.end(),
                     [&](auto& later) { return later.source == layer.source; });
    multiply({.rows = samples,
              .depth = layer.outputs,
              .columns = padded(layer.inputs),
              .left = slopes,
              .right = layer.weights.rows(),
              .start = sum_so_far(slopes_[layer.source], is_last_fed),
              .result = slopes_[layer.source].rows(),
              .gate = inputs_of(layer)});
  }
}

}  // namespace lanewise
