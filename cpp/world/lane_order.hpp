// Who is in each lane, in driving order. A vehicle between two lanes stands in both.
//
// One sorted list serves the whole map, so a world's size does not grow with its map's.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "world/vehicles.hpp"

namespace lanewise {

class LaneOrder {
 public:
  struct Entry {
    Place place;
    std::int16_t slot;
    std::int16_t is_side;  // 0 for the lane of the rear axle, 1 for the neighbouring one
    std::int32_t claim;
  };

  explicit LaneOrder(int slots) : entries_(2 * slots), ranks_(2 * slots, kNone) {}

  // Brings the order up to date. It rarely changes, so this takes linear time.
  void refresh(const Vehicles& vehicles);

  std::span<const Entry> entries() const { return std::span(entries_).first(count_); }

  // The index of a vehicle's own entry.
  int rank(int slot) const { return ranks_[2 * slot]; }

  // The index of the first entry that is not before `place`.
  int rank(Place place) const;

 private:
  int count_ = 0;
  std::vector<Entry> entries_;
  std::vector<int> ranks_;  // at 2 * slot + is_side; kNone if not listed
};

}  // namespace lanewise
