#include "world/lane_order.hpp"

#include <algorithm>
#include <utility>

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

void LaneOrder::forget_empty_lanes(const RoadUsers& users) {
  occupied_.reset();
  for (int rank = 1; rank < end_; ++rank)
    occupied_[users.lane[entries_[rank].index] % kLaneBits] = true;
}

void LaneOrder::move_back(int rank) {
  // Ties go by index, so that the order depends on the present alone.
  const auto key = [](const Entry& entry) { return std::pair(entry.track, entry.index); };
  const Entry moved = entries_[rank];
  for (; key(moved) < key(entries_[rank - 1]); --rank) {
    entries_[rank] = entries_[rank - 1];
    ranks_[entries_[rank].index] = rank;
  }
  entries_[rank] = moved;
  ranks_[moved.index] = rank;
}

void LaneOrder::refresh(const RoadUsers& users) {
  // An insertion sort that updates each entry on the way. Lapsed ones sink to the end.
  Entry* const entries = entries_.data();
  const Track* const tracks = &users.track[0];
  Track last = kBeforeAll.track;
  for (Entry *entry = entries + 1, *end = entries + end_; entry != end; ++entry) {
    const Track track = entry->track = tracks[entry->index];
    if (track > last) [[likely]] {
      last = track;
    } else {
      move_back(static_cast<int>(entry - entries));
    }
  }
  while (entries[end_ - 1].track == kOffTrack) ranks_[entries[--end_].index] = kUnlisted;
  entries[end_] = kAfterAll;
}

}  // namespace lanewise
