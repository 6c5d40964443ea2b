#include "world/lane_order.hpp"

#include <algorithm>
#include <tuple>

namespace lanewise {

namespace {

constexpr LaneOrder::Entry kBeforeAll{0, 0, 0, 0}, kAfterAll{kOffTrack, 0, 0, 0};

}  // namespace

LaneOrder::LaneOrder(int slots) : entries_(2 * slots + 2, kAfterAll), ranks_(2 * slots, kUnlisted) {
  entries_.front() = kBeforeAll;
}

void LaneOrder::clear() {
  end_ = 1;
  std::ranges::fill(ranks_, kUnlisted);
}

void LaneOrder::refresh(const Vehicles& vehicles) {
  // An insertion sort that updates each entry on the way. Lapsed ones sink to the end.
  Entry* const entries = entries_.data();
  Track last = kBeforeAll.track;
  for (int rank = 1, end = end_; rank < end; ++rank) {
    const int index = entries[rank].index;
    const Track track = vehicles.track[index];
    entries[rank].track = track;
    entries[rank].claim = vehicles.claim[index];
    if (track > last) [[likely]] {
      last = track;
      continue;
    }
    const Entry entry = entries[rank];
    int at = rank;
    // Ties go by index, so that the order depends on the present alone.
    for (; std::tie(track, index) < std::tie(entries[at - 1].track, entries[at - 1].index); --at) {
      entries[at] = entries[at - 1];
      ranks_[entries[at].index] = at;
    }
    entries[at] = entry;
    ranks_[index] = at;
  }
  while (entries[end_ - 1].track == kOffTrack) ranks_[entries[--end_].index] = kUnlisted;
  entries[end_] = kAfterAll;
}

}  // namespace lanewise
