// Who is in each lane, in driving order. A vehicle between two lanes stands in both.
//
// One list, sorted by Track, serves the whole map, so a world's size does not grow with its map's.
#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "world/road_users.hpp"

namespace lanewise {

class LaneOrder {
 public:
  struct Entry {
    Track track;
    std::int32_t claim, slot;
    std::int32_t index;  // into the columns that hold own lanes, then side lanes

    bool is_side() const { return index != slot; }
  };

  explicit LaneOrder(int slots);

  void clear();

  // Gives a vehicle's own or side lane an entry with this claim, in order from the next refresh on.
  void list(int slot, int index, int lane, int claim) {
    occupied_[lane % kLaneBits] = true;
    if (!is_listed(index)) {
      ranks_[index] = end_;
      entries_[end_++] = {0, 0, slot, index};
    }
    entries_[ranks_[index]].claim = claim;
  }

  // Brings the entries up to date and drops those that have lapsed. The order rarely changes,
  // so this takes linear time.
  void refresh(const RoadUsers& users);

  bool is_aside(int slot) const { return entries_[rank_of(slot)].claim == kAside; }

  // False only if nobody is in the lane. It errs less after `forget_empty_lanes`.
  bool may_be_occupied(int lane) const {
    return occupied_[static_cast<unsigned>(lane) % kLaneBits];
  }
  void forget_empty_lanes(const RoadUsers& users);

  // Ranks start at 1. Just before the first entry and after the last stands one on no lane.
  const Entry& operator[](int rank) const { return entries_[rank]; }

  // Of an entry, by its index. One that is not listed gets a rank that is safe to read around.
  int rank_of(int index) const { return ranks_[index]; }
  const int* ranks_from(int index) const { return &ranks_[index]; }

  // Of the first entry that is not before `track`.
  int rank_at(Track track) const {
    int first = 1;
    for (int size = end_; size > 1; size -= size / 2) first = narrow(first, size, track);
    return first;
  }

  // The same for a vector of tracks. Among few entries, counting beats searching.
  void rank_at(const Track* tracks, int* ranks) const {
    constexpr int kFew = 64;
    int size = end_;
    for_each_slot(kVectorWidth, [&](int k) { ranks[k] = 1; });
    if (size <= kFew) {
#pragma GCC unroll 4
      for (int rank = 1; rank < size; ++rank) {
        const Track listed = entries_[rank].track;
        for_each_slot(kVectorWidth, [&](int k) { ranks[k] += listed < tracks[k]; });
      }
      return;
    }
    for (; size > 1; size -= size / 2) {
      for_each_slot(kVectorWidth, [&](int k) { ranks[k] = narrow(ranks[k], size, tracks[k]); });
    }
  }

  void prefetch() const {
    lanewise::prefetch(entries_.data(),
                       entries_.size() / 2 * sizeof(Entry));  // about as many as are used
    lanewise::prefetch(ranks_.data(), ranks_.size() * sizeof(std::int32_t));
  }

 private:
  static constexpr int kUnlisted = 1;  // a rank that belongs to another entry, or to none
  static constexpr unsigned kLaneBits = 1024;

  bool is_listed(int index) const {
    return ranks_[index] < end_ && entries_[ranks_[index]].index == index;
  }
  void sort_from(int first, const Track* tracks);

  // One step of a binary search among `size` ranks, without the branch that would be
  // mispredicted half of the time.
  int narrow(int first, int size, Track track) const {
    return first + (-int{entries_[first + size / 2 - 1].track < track} & (size / 2));
  }

  int end_ = 1;  // the rank after the last
  std::vector<Entry> entries_;
  std::vector<std::int32_t> ranks_;  // by index
  std::bitset<kLaneBits> occupied_;
};

}  // namespace lanewise
