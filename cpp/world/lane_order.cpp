#include "world/lane_order.hpp"

#include <limits>
#include <tuple>

namespace lanewise {

namespace {

constexpr LaneOrder::Entry kBeforeAll{std::numeric_limits<std::int32_t>::min(), 0, 0, 0, 0};
constexpr LaneOrder::Entry kAfterAll{std::numeric_limits<std::int32_t>::max(), 0, 0, 0, 0};

// Ties go by slot, so that the order depends on the present alone.
bool before(const LaneOrder::Entry& a, const LaneOrder::Entry& b) {
  return std::tie(a.lane, a.s, a.slot, a.is_side) < std::tie(b.lane, b.s, b.slot, b.is_side);
}

}  // namespace

LaneOrder::LaneOrder(int slots)
    : entries_(2 * slots + 2, kAfterAll), ranks_(2 * slots, 1), listed_(2 * slots) {
  entries_.front() = kBeforeAll;
}

void LaneOrder::clear() {
  end_ = 1;
  listed_.assign(listed_.size(), false);
}

void LaneOrder::list(int slot, bool is_side) {
  const std::size_t index = is_side * listed_.size() / 2 + slot;
  if (listed_[index]) return;
  listed_[index] = true;
  entries_[end_++] = {0, 0, slot, 0, is_side};
}

void LaneOrder::refresh(const Vehicles& vehicles) {
  // Tables by `is_side`, in place of a branch on it.
  const std::int32_t* const lanes[] = {vehicles.lane.data(), vehicles.side_lane.data()};
  const float* const distances[] = {vehicles.s.data(), vehicles.side_s.data()};
  const int slots = vehicles.slots;

  // An insertion sort that updates each entry, or drops it, on the way.
  Entry* const first = &entries_[1];
  Entry* kept = first;
  bool moved = false;
  for (Entry *old = first, *end = &entries_[end_]; old != end; ++old) {
    const int slot = old->slot, is_side = old->is_side, side_claim = vehicles.side_claim[slot];
    const Entry entry{lanes[is_side][slot], distances[is_side][slot], slot,
                      is_side ? side_claim : kBody, is_side};
    moved |= old->claim == 0;  // it is new
    if ((entry.claim == 0) | !vehicles.present(slot)) [[unlikely]] {
      listed_[is_side * slots + slot] = false;
      moved = true;
      continue;
    }
    Entry* at = kept++;
    const bool in_order =
        (entry.lane > at[-1].lane) | ((entry.lane == at[-1].lane) & (entry.s > at[-1].s));
    if (!in_order) [[unlikely]] {
      for (; before(entry, at[-1]); --at) *at = at[-1];
      moved = true;
    }
    *at = entry;
  }
  *kept = kAfterAll;
  end_ = static_cast<int>(kept - entries_.data());
  if (!moved) return;
  for (int rank = 1; rank < end_; ++rank)
    ranks_[entries_[rank].is_side * slots + entries_[rank].slot] = rank;
}

}  // namespace lanewise
