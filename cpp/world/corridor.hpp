// Looking along a vehicle's lanes, across their joins.
#pragma once

#include "map/guide.hpp"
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
  // Nothing, unless the search ends in this lane.
  std::optional<Neighbour> search_lane(Place from, int rank, int& skipped, float range) const;
  std::optional<Neighbour> search_lane_back(Place from, int rank, float& range) const;
  Neighbour search_successors(int skipped, float range) const;
  void search_predecessors(Place from, float& range, Neighbour& nearest, int& lanes_left) const;

  const World& world_;
  int slot_;
  Place place_;
  int rank_, claims_;
};

inline std::optional<Neighbour> Corridor::search_lane(Place from, int rank, int& skipped,
                                                      float range) const {
  const RoadUsers& users = world_.users;
  for (; on_lane(world_.order[rank], from.lane); ++rank) {
    const LaneOrder::Entry& entry = world_.order[rank];
    if (!counts(entry) || skipped-- > 0) continue;
    const float distance = users.s[entry.index] - from.s;
    if (distance > range) return Neighbour{};
    return Neighbour{entry.slot, distance - users.nose[slot_] - users.tail[entry.slot], rank};
  }
  return {};
}

// A find shortens the range, for the search along other branches.
inline std::optional<Neighbour> Corridor::search_lane_back(Place from, int rank,
                                                           float& range) const {
  const RoadUsers& users = world_.users;
  while (on_lane(world_.order[--rank], from.lane)) {
    const LaneOrder::Entry& entry = world_.order[rank];
    if (!counts(entry)) continue;
    const float distance = from.s - users.s[entry.index];
    if (distance > range) return Neighbour{};
    range = distance;
    return Neighbour{entry.slot, distance - users.tail[slot_] - users.nose[entry.slot], rank};
  }
  return {};
}

// Most searches end in the first lane, so only that part is inline.
inline Neighbour Corridor::leader(int skipped, float range) const {
  if (const auto found = search_lane(place_, rank_, skipped, range)) return *found;
  if (!world_.map->is_network() || world_.map->lane(place_.lane).length - place_.s > range)
    return {};
  return search_successors(skipped, range);
}

inline Neighbour Corridor::follower(float range) const {
  if (const auto found = search_lane_back(place_, rank_, range)) return *found;
  Neighbour nearest;
  int lanes_left = kMostLanesSearched;
  if (world_.map->is_network()) search_predecessors(place_, range, nearest, lanes_left);
  return nearest;
}

// Metres from a vehicle's rear axle to the point by which it steers through bends.
inline float guide_distance(const RoadUsers& users, int slot) {
  return users.is_heavy(slot) ? kHeavyGuideDistance : kGuideDistance;
}

// The place `distance` metres along a vehicle's way from `place`; behind it if negative.
// Where the lanes run out, s lies outside the last one.
Place place_along(const World& world, int slot, Place place, float distance);

// A point in the coordinates of a vehicle's way: metres ahead of its rear axle, and to the left.
Vector to_corridor(const World& world, int slot, Vector point);

}  // namespace lanewise
