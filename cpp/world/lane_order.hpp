// Who is in each lane, in driving order. A vehicle between two lanes stands in both.
//
// One sorted list serves the whole map, so a world's size does not grow with its map's.
#pragma once

#include <cstdint>
#include <vector>

#include "world/vehicles.hpp"

namespace lanewise {

class LaneOrder {
 public:
  struct Entry {
    std::int32_t lane;
    float s;
    std::int32_t slot, claim;
    std::int32_t is_side;  // 0 for the lane of the rear axle, 1 for the neighbouring one
  };

  explicit LaneOrder(int slots);

  void clear();

  // Makes sure that a vehicle's own or side lane has an entry, from the next refresh on.
  void list(int slot, bool is_side);

  // Brings the entries up to date and drops those that have lapsed. The order rarely changes,
  // so this takes linear time.
  void refresh(const Vehicles& vehicles);

  // Ranks start at 1. Just before the first entry and after the last stands one in no lane.
  const Entry& operator[](int rank) const { return entries_[rank]; }

  // Of a vehicle's own entry. An empty slot gets a rank that is safe to read around.
  int rank(int slot) const { return ranks_[slot]; }

  // Of the first entry that is not before `place`.
  int rank(Place place) const;

  // The same for a vector of places.
  void rank(const int* lanes, const float* s, int* ranks) const {
    for_each_slot(kVectorWidth, [&](int k) { ranks[k] = 1; });
    for (int size = end_; size > 1; size -= size / 2) {
      for_each_slot(kVectorWidth,
                    [&](int k) { ranks[k] = narrow(ranks[k], size, lanes[k], s[k]); });
    }
  }

 private:
  // One step of a binary search among `size` ranks, without the branch that would be
  // mispredicted half of the time.
  int narrow(int first, int size, int lane, float s) const {
    const Entry& middle = entries_[first + size / 2 - 1];
    const bool before = (middle.lane < lane) | ((middle.lane == lane) & (middle.s < s));
    return first + (-static_cast<int>(before) & (size / 2));
  }

  int end_ = 1;  // the rank after the last
  std::vector<Entry> entries_;
  std::vector<std::int32_t> ranks_;  // own entries by slot, then side entries by slot
  std::vector<bool> listed_;         // likewise
};

inline int LaneOrder::rank(Place place) const {
  int first = 1;
  for (int size = end_; size > 1; size -= size / 2)
    first = narrow(first, size, place.lane, place.s);
  return first;
}

}  // namespace lanewise
