// Observers: from what a vehicle can see to named features in [-1, 1].
//
// An observer is a list of blocks. Features are relative to the vehicle and its lanes, and scaled
// by constants. Agent files depend on their meaning, so a changed block needs a new name.
#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "observers/route.hpp"
#include "observers/scales.hpp"
#include "runtime/registry.hpp"
#include "world/world.hpp"

namespace lanewise {

class FeatureWriter {
 public:
  explicit FeatureWriter(float* next) : next_(next) {}

  void flag(bool value) { *next_++ = value; }
  void scaled(float value, float full_scale) { *next_++ = clamp(value / full_scale, -1.0f, 1.0f); }
  // Fine near zero yet never cut off: `half_scale` gives 0.5, and infinity 1.
  void squashed(float value, float half_scale) {
    *next_++ = value == kInfinity ? 1 : value / (std::abs(value) + half_scale);
  }
  void ranged(float value, Scale scale) {
    const auto [knee, range] = scale;
    const float size = min(std::abs(value), range);
    *next_++ = std::copysign(min(size * (range + knee) / ((size + knee) * range), 1.0f), value);
  }
  void zeros(int count) { next_ = std::fill_n(next_, count, 0.0f); }
  // Zeros into which a block may go on to draw in any order.
  float* blank(int count) {
    zeros(count);
    return next_ - count;
  }

 private:
  float* next_;
};

// A view, and its vehicle's route, which is traced once for all the blocks that ask for it.
class RouteView : public View {
 public:
  explicit RouteView(const View& view) : View(view) {}

  const Route& route() const { return route_ ? *route_ : route_.emplace(world, slot); }

 private:
  mutable std::optional<Route> route_;
};

// Features that belong together.
struct Block {
  // Writes one feature for each name. It allocates nothing, and any thread may call it.
  std::function<void(const RouteView& view, FeatureWriter& out)> write;
  std::vector<std::string> names = {};

  // Adds the names "prefix.feature".
  Block& name(const std::string& prefix, std::initializer_list<const char*> features);
};

// Makes a block from its observer's options. Register it under the block's name.
using BlockFactory = Block(const Options& options);

class Observer {
 public:
  // Throws if a block is unknown, or lacks an option.
  Observer(const std::vector<std::string>& blocks, const Options& options);
  // The blocks of several observers, one after another.
  explicit Observer(const std::vector<Observer>& parts);

  const std::vector<Block>& blocks() const { return blocks_; }
  int size() const { return size_; }

  // Writes size() features.
  void observe(const View& view, float* features) const;

 private:
  std::vector<Block> blocks_;
  int size_ = 0;
};

}  // namespace lanewise
