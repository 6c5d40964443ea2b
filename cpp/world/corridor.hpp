// Looking along a vehicle's lanes, across their joins.
#pragma once

#include "world/world.hpp"

namespace lanewise {

inline constexpr int kMostLanesSearched = 256;

struct Neighbour {
  int slot = kNone;
  float gap = kInfinity;  // m bumper to bumper along the lane; negative when alongside
  int rank = kNone;       // of its entry in the lane order

  explicit operator bool() const { return slot != kNone; }
};

// A search on behalf of the vehicle in `slot`, as if it stood at `place`.
class Corridor {
 public:
  Corridor(const World& world, int slot, Place place, int claims)
      : world_(world),
        slot_(slot),
        place_(place),
        rank_(rank_at(world, slot, place)),
        claims_(claims) {}

  // From where the vehicle really is.
  Corridor(const World& world, int slot, int claims)
      : world_(world),
        slot_(slot),
        place_(world.users.place(slot)),
        rank_(world.order.rank_of(slot)),
        claims_(claims) {}

  // The nearest vehicle ahead, or the one after `skipped` nearer ones.
  Neighbour leader(int skipped = 0, float range = kSightRange) const;

  // The nearest vehicle behind, on whichever lane leads here.
  Neighbour follower(float range = kSightRange) const;

 private:
  // A vehicle mostly looks from where it is listed already, which saves the search.
  static int rank_at(const World& world, int slot, Place place) {
    const Track track = world.map->track(place);
    if (track == world.users.track[slot]) return world.order.rank_of(slot);
    if (track == world.users.side_track[slot]) return world.order.rank_of(world.users.slots + slot);
    return world.order.rank_at(track);
  }

  bool counts(const LaneOrder::Entry& entry) const {
    return entry.slot != slot_ && (entry.claim & claims_) != 0;
  }
  bool on_lane(const LaneOrder::Entry& entry, int lane) const {
    return entry.claim != 0 && world_.users.lane[entry.index] == lane;
  }
  void search_back(Place from, int rank, float& range, Neighbour& nearest, int& lanes_left) const;

  const World& world_;
  int slot_;
  Place place_;
  int rank_, claims_;
};

inline Neighbour Corridor::leader(int skipped, float range) const {
  const LaneOrder& entries = world_.order;
  const RoadUsers& users = world_.users;
  Place from = place_;  // s turns negative in the lanes ahead
  int rank = rank_;
  for (int searched = 0; searched < kMostLanesSearched; ++searched) {
    for (; on_lane(entries[rank], from.lane); ++rank) {
      const LaneOrder::Entry& entry = entries[rank];
      if (!counts(entry) || skipped-- > 0) continue;
      const float distance = users.s[entry.index] - from.s;
      if (distance > range) return {};
      return {entry.slot, distance - users.nose[slot_] - users.tail[entry.slot], rank};
    }
    from = {world_.successor(slot_, from.lane), from.s - world_.map->lane(from.lane).length};
    if (!from || -from.s > range) break;
    rank = entries.may_be_occupied(from.lane)
               ? entries.rank_at(world_.map->track({from.lane, -kInfinity}))
               : 0;
  }
  return {};
}

// The place `distance` metres along a vehicle's way from `place`; behind it if negative.
// Where the lanes run out, s lies outside the last one.
Place place_along(const World& world, int slot, Place place, float distance);

// A point in the coordinates of a vehicle's way: metres ahead of its rear axle, and to the left.
Vector to_corridor(const World& world, int slot, Vector point);

}  // namespace lanewise
