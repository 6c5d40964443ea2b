// The stretches of lane that run over a small area, such as a pedestrian's way.
#pragma once

#include <algorithm>

#include "math/bounded_list.hpp"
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
    LanePassage* const known = std::ranges::find(items_, lane, &LanePassage::lane);
    if (known == end()) return items_.push_back({lane, from, to});
    *known = {lane, min(known->from, from), max(known->to, to)};
  }

  const LanePassage* begin() const { return items_.begin(); }
  const LanePassage* end() const { return items_.end(); }
  bool empty() const { return items_.size() == 0; }

 private:
  BoundedList<LanePassage, kMost> items_;
};

}  // namespace lanewise
