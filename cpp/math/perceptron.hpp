// A multilayer perceptron, for the single rows on which NumPy spends most of its time in overhead.
#pragma once

#include <span>
#include <vector>

namespace lanewise {

class Perceptron {
 public:
  // Inputs become (input - mean) / scale, within ±clip.
  Perceptron(std::vector<float> mean, std::vector<float> scale, float clip);

  // `weights` is (outputs, inputs). There is a ReLU between each two layers.
  void add_layer(std::span<const float> weights, std::span<const float> bias);

  int inputs() const { return static_cast<int>(mean_.size()); }
  int outputs() const { return layers_.empty() ? inputs() : layers_.back().outputs; }

  // From (rows, inputs) to (rows, outputs). A row's result has the same bits on any processor, and
  // in any batch.
  void apply(std::span<const float> rows, float* results) const;

 private:
  struct Layer {
    int inputs, outputs;
    std::vector<float> blocks;  // for each block of outputs: the biases, then each input's weights
  };

  std::vector<float> mean_, scale_;
  float clip_;
  std::vector<Layer> layers_;
  int widest_;
};

}  // namespace lanewise
