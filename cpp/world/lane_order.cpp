#include "world/lane_order.hpp"

#include <algorithm>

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

// An insertion sort that updates each entry on the way, and leaves out those that have lapsed.
void LaneOrder::sort_from(int first, const Track* tracks) {
  // Ties go by index, so that the order depends on the present alone.
  const auto key = [](const Entry& entry) { return std::int64_t{entry.track} << 32 | entry.index; };
  Entry* const entries = entries_.data();
  int kept = first;
  for (int next = first, end = end_; next < end; ++next) {
    Entry moved = entries[next];
    moved.track = tracks[moved.index];
    if (moved.track == kOffTrack) {
      ranks_[moved.index] = kUnlisted;
      continue;
    }
    int rank = kept++;
    for (; key(moved) < key(entries[rank - 1]); --rank) {
      entries[rank] = entries[rank - 1];
      ranks_[entries[rank].index] = rank;
    }
    entries[rank] = moved;
    ranks_[moved.index] = rank;
  }
  end_ = kept;
}

void LaneOrder::refresh(const RoadUsers& users) {
  const Track* const tracks = &users.track[0];
  Entry *entry = entries_.data() + 1, *const end = entries_.data() + end_;
  Track last = kBeforeAll.track;
#pragma GCC unroll 4
  for (; entry != end; ++entry) {
    const Track track = entry->track = tracks[entry->index];
    if (track <= last) break;
    last = track;
  }
  // An entry that has lapsed is noticed only at the next.
  if (entry != end || last == kOffTrack)
    sort_from(max(static_cast<int>(entry - entries_.data()) - 1, 1), tracks);
  entries_[end_] = kAfterAll;
}

}  // namespace lanewise
