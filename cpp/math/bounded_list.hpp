// A list of a few items that allocates nothing, and costs nothing to set up.
#pragma once

#include <memory>

namespace lanewise {

template <class Item, int kMost>
class BoundedList {
 public:
  BoundedList() {}

  // A full list stays as it is.
  void push_back(const Item& item) {
    if (size_ < kMost) std::construct_at(items_ + size_++, item);
  }

  int size() const { return size_; }
  Item& operator[](int k) { return items_[k]; }
  const Item& operator[](int k) const { return items_[k]; }
  Item* begin() { return items_; }
  Item* end() { return items_ + size_; }
  const Item* begin() const { return items_; }
  const Item* end() const { return items_ + size_; }

 private:
  int size_ = 0;
  union {  // which keeps the items from being initialised
    Item items_[kMost];
  };
};

}  // namespace lanewise
