// An actor and a critic of linear layers and ReLUs, with their forward and backward passes.
#pragma once

#include <span>
#include <vector>

#include "learning/matrix.hpp"

namespace lanewise {

inline constexpr int kFromFeatures = -1, kFromNothing = -2;

// A layer that feeds another has a ReLU. One that is fed by nothing is its bias.
struct LayerShape {
  int source;  // an earlier layer, kFromFeatures or kFromNothing
  int outputs;
  // Where its parameters begin in the flat vector: weights (outputs, inputs), and then the bias.
  std::size_t offset;
};

// The layers whose outputs are used.
struct Heads {
  int policy;         // logits, or the means of continuous actions
  int value;          // one number
  int log_deviation;  // of continuous actions; -1 if they are discrete
};

// The caller owns the parameters. A network holds copies, laid out for the products.
class Network {
 public:
  // Some outputs of a layer: the unit in which threads share work on the parameters.
  struct Block {
    int layer, first, end;
  };

  // Throws unless the layers fit together and fill the flat vector.
  Network(int features, float clip, const std::vector<LayerShape>& layers, Heads heads);

  int features() const { return static_cast<int>(mean_.size()); }
  const Heads& heads() const { return heads_; }
  bool is_discrete() const { return heads_.log_deviation < 0; }
  int policy_outputs() const { return layers_[heads_.policy].outputs; }
  int action_width() const { return is_discrete() ? 1 : policy_outputs(); }
  std::size_t parameter_count() const { return parameter_count_; }
  std::span<const Block> blocks() const { return blocks_; }

  // Features become (feature - mean) / scale, within ±clip.
  void load_normaliser(std::span<const float> mean, std::span<const float> scale);
  void load(const float* parameters, Block block);

  // Calls visit(offset, count) for the block's weights in the flat vector, and for its biases.
  template <class Visit>
  void for_each_range(Block block, Visit visit) const {
    const Layer& layer = layers_[block.layer];
    const std::size_t count = block.end - block.first;
    visit(layer.weights_at(block.first), count * layer.inputs);
    visit(layer.bias_at(block.first), count);
  }

 private:
  friend class NetworkPass;
  friend class Gradient;

  struct Layer : LayerShape {
    int inputs;
    bool is_hidden;
    Matrix weights, transposed, bias;  // (outputs, inputs), (inputs, outputs) and (1, outputs)

    std::size_t weights_at(std::size_t output) const { return offset + output * inputs; }
    std::size_t bias_at(std::size_t output) const { return weights_at(outputs) + output; }
  };

  std::vector<float> mean_, scale_;
  float clip_;
  Heads heads_;
  std::vector<Layer> layers_;
  std::vector<Block> blocks_;
  std::size_t parameter_count_ = 0;
};

// The gradient of a loss by a network's parameters.
class Gradient {
 public:
  explicit Gradient(const Network& network);

  // Writes a block of the sum of `parts`, taken in their order, into a flat vector.
  static void write_sum(const Network& network, std::span<const Gradient> parts,
                        Network::Block block, float* flat);

 private:
  friend class NetworkPass;

  std::vector<Matrix> weights_, biases_;  // by layer
};

// One thread's working space for passing samples through a network, which has to outlive it.
class NetworkPass {
 public:
  // So many samples keep all layers' values in the second level of the cache.
  static constexpr int kMostSamples = 96;

  explicit NetworkPass(const Network& network);

  void set_features(int sample, const float* features);
  void forward(int samples);
  const float* outputs(int layer, int sample) const { return outputs_[layer][sample]; }

  // The loss's derivatives by a head's outputs, which the caller writes before `backward`.
  float* slopes(int layer, int sample) { return slopes_[layer][sample]; }
  // Adds the samples' gradient to `gradient`, or replaces that if they are its first.
  void backward(int samples, Gradient& gradient, bool are_first);

 private:
  Rows<const float> inputs_of(const LayerShape& layer) const;

  const Network& network_;
  Matrix features_;
  std::vector<Matrix> outputs_, slopes_;  // by layer, each (samples, outputs)
};

}  // namespace lanewise
