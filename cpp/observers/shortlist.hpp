// The few items of the lowest cost among many, in rising order. It allocates nothing.
#pragma once

#include <array>

#include "math/scalar.hpp"

namespace lanewise {

template <class Item, int kMost>
class Shortlist {
 public:
  bool admits(float cost) const { return count_ < kMost || cost < costs_[kMost - 1]; }

  void offer(float cost, const Item& item) {
    if (!admits(cost)) return;
    int at = min(count_, kMost - 1);
    count_ = at + 1;
    for (; at > 0 && cost < costs_[at - 1]; --at) {
      costs_[at] = costs_[at - 1];
      items_[at] = items_[at - 1];
    }
    costs_[at] = cost;
    items_[at] = item;
  }

  // Past the last, it is the default item, which stands for none.
  Item operator[](int k) const { return k < count_ ? items_[k] : Item{}; }

  const Item* begin() const { return items_.data(); }
  const Item* end() const { return items_.data() + count_; }

 private:
  int count_ = 0;
  std::array<float, kMost> costs_{};
  std::array<Item, kMost> items_{};
};

}  // namespace lanewise
