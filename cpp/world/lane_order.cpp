#include "world/lane_order.hpp"

#include <tuple>

namespace lanewise {

namespace {

// Ties go by slot, so that the order depends on the present alone.
bool before(const LaneOrder::Entry& a, const LaneOrder::Entry& b) {
  if (a.place.lane != b.place.lane) return a.place.lane < b.place.lane;
  if (a.place.s != b.place.s) return a.place.s < b.place.s;
  return std::tie(a.slot, a.is_side) < std::tie(b.slot, b.is_side);
}

}  // namespace

void LaneOrder::refresh(const Vehicles& vehicles) {
  const auto list = [&](int slot, int is_side) {
    if (ranks_[2 * slot + is_side] != kNone) return;
    entries_[count_++] = {
        {}, static_cast<std::int16_t>(slot), static_cast<std::int16_t>(is_side), 0};
  };
  for (int slot = 0; slot < vehicles.slots; ++slot) {
    if (vehicles.present(slot)) list(slot, 0);
    if (vehicles.side_claim[slot] != 0) list(slot, 1);
  }

  // An insertion sort that updates each entry, or drops it, on the way.
  int kept = 0;
  for (int k = 0; k < count_; ++k) {
    Entry entry = entries_[k];
    entry.place = entry.is_side ? vehicles.side_place[entry.slot] : vehicles.place[entry.slot];
    entry.claim = entry.is_side ? vehicles.side_claim[entry.slot] : kBody;
    if (entry.claim == 0 || !vehicles.present(entry.slot)) {
      ranks_[2 * entry.slot + entry.is_side] = kNone;
      continue;
    }
    int at = kept++;
    for (; at > 0 && before(entry, entries_[at - 1]); --at) entries_[at] = entries_[at - 1];
    entries_[at] = entry;
  }
  count_ = kept;
  for (int k = 0; k < count_; ++k) ranks_[2 * entries_[k].slot + entries_[k].is_side] = k;
}

int LaneOrder::rank(Place place) const {
  // A binary search without branches, which would be mispredicted half of the time.
  const auto is_before = [&](int k) {
    const Place other = entries_[k].place;
    return (other.lane < place.lane) | ((other.lane == place.lane) & (other.s < place.s));
  };
  if (count_ == 0) return 0;
  int first = 0;
  for (int size = count_; size > 1; size -= size / 2) {
    first += is_before(first + size / 2 - 1) * (size / 2);
  }
  return first + is_before(first);
}

}  // namespace lanewise
