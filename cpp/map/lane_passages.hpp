// The stretches of lane that run over a small area, such as a pedestrian's way.
#pragma once

#include <algorithm>
#include <array>

#include "math/scalar.hpp"

namespace lanewise {

struct LanePassage {
  int lane;
  float from, to;  // s
};

// At most one for each lane. It allocates nothing.
class LanePassages {
 public:
  static constexpr int kMost = 48;

  void include(int lane, float from, float to) {
    LanePassage* const known =
        std::ranges::find(items_.data(), items_.data() + count_, lane, &LanePassage::lane);
    if (known != end()) {
      *known = {lane, min(known->from, from), max(known->to, to)};
    } else if (count_ < kMost) {
      items_[count_++] = {lane, from, to};
    }
  }

  const LanePassage* begin() const { return items_.data(); }
  const LanePassage* end() const { return items_.data() + count_; }
  bool empty() const { return count_ == 0; }

 private:
  std::array<LanePassage, kMost> items_;
  int count_ = 0;
};

}  // namespace lanewise
