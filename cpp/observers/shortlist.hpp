// The few items of the lowest cost among many, in rising order. It allocates nothing.
#pragma once

#include "math/bounded_list.hpp"
#include "math/scalar.hpp"

namespace lanewise {

template <class Item, int kMost>
class Shortlist {
 public:
  bool admits(float cost) const { return items_.size() < kMost || cost < costs_[kMost - 1]; }

  void offer(float cost, const Item& item) {
    if (!admits(cost)) return;
    int at = min(items_.size(), kMost - 1);
    items_.push_back(item);
    for (; at > 0 && cost < costs_[at - 1]; --at) {
      costs_[at] = costs_[at - 1];
      items_[at] = items_[at - 1];
    }
    costs_[at] = cost;
    items_[at] = item;
  }

  // Past the last, it is the default item, which stands for none.
  Item operator[](int k) const { return k < items_.size() ? items_[k] : Item{}; }

  const Item* begin() const { return items_.begin(); }
  const Item* end() const { return items_.end(); }

 private:
  float costs_[kMost] = {};
  BoundedList<Item, kMost> items_;
};

}  // namespace lanewise
