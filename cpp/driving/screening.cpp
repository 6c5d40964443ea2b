#include "driving/screening.hpp"

#include "driving/opening.hpp"
#include "world/listed_vehicles.hpp"

namespace lanewise {

namespace {

// The vehicles on either side of a vector of places, as far as they show without looking past the
// lanes' ends.
class RoughOpenings {
 public:
  // Each place lies just before the entry of its rank.
  RoughOpenings(const World& world, const int* ranks)
      : world_(world), ahead_(world, ranks, 0), behind_(world, ranks, -1) {}

  // Of place `k`, for the vehicle in `slot` at `track`.
  Opening at(int k, int slot, Track track) const {
    const RoadUsers& users = world_.users;
    const TrackScale scale = world_.map->track_scale();
    const float gap_ahead =
        scale.metres(ahead_.track[k] - track) - users.nose[slot] - ahead_.tail[k];
    const float gap_behind =
        scale.metres(track - behind_.track[k]) - users.tail[slot] - behind_.nose[k];
    return opening(users, slot, {gap_ahead, ahead_.speed[k]}, gap_behind, behind_.speed[k]);
  }

 private:
  const World& world_;
  ListedVehicles ahead_, behind_;
};

// Roughly where a vector of vehicles would be in the lanes to their right and left, or kOffTrack.
inline void find_tracks_beside(const Map& map, const RoadUsers& users, int first,
                               Track (&tracks)[2][kVectorWidth]) {
  int stations[kVectorWidth], lanes[2][kVectorWidth];
  float own_s[kVectorWidth], s[2][kVectorWidth], unused[kVectorWidth];
  for_each_slot(kVectorWidth,
                [&](int k) { stations[k] = users.station(first + k, users.s[first + k]); });
  const auto station = [&](int k) { return &map.station(stations[k]); };
  gather([&](int k) { return station(k)->s; }, own_s);
  gather_quads([&](int k) { return &station(k)->neighbours[0]; }, lanes[0], s[0], unused, lanes[1]);
  gather([&](int k) { return station(k)->neighbours[1].place.s; }, s[1]);
#pragma GCC unroll 2
  for (int left = 0; left < 2; ++left) {
    int readable[kVectorWidth];
    Track starts[kVectorWidth];
    for_each_slot(kVectorWidth, [&](int k) { readable[k] = max(lanes[left][k], 0); });
    gather([&](int k) { return map.lane(readable[k]).track_start; }, starts);
    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first + k;
      const float along = s[left][k] + clamp(users.s[slot] - own_s[k], -1.0f, 1.0f);
      const Track track = starts[k] + map.track_scale().of(along);
      tracks[left][k] = (lanes[left][k] != kNone) & users.present(slot) ? track : kOffTrack;
    });
  }
}

}  // namespace

LANEWISE_VECTORISED std::array<int, kVectorWidth> screen_lane_changes(const World& world,
                                                                      int first) {
  const RoadUsers& users = world.users;
  Track tracks[2][kVectorWidth];
  int ranks[2][kVectorWidth];
  find_tracks_beside(*world.map, users, first, tracks);

  float cost_to_beat[kVectorWidth];
  const RoughOpenings own_lane(world, world.order.ranks_from(first));
  for_each_slot(kVectorWidth, [&](int k) {
    const int slot = first + k;
    Opening own = own_lane.at(k, slot, users.track[slot]);
    own.ahead.gap = users.gap[slot];
    own.ahead.speed = users.leader_speed[slot];
    cost_to_beat[k] = own.cost(users.politeness[slot]) - users.threshold[slot];
  });

  std::array<int, kVectorWidth> candidates{};
#pragma GCC unroll 2
  for (int left = 0; left < 2; ++left) {
    int exists[kVectorWidth];
    for_each_slot(kVectorWidth, [&](int k) { exists[k] = tracks[left][k] != kOffTrack; });
    if (nonzero_bits(exists) == 0) continue;
    world.order.rank_at(tracks[left], ranks[left]);
    const RoughOpenings beside(world, ranks[left]);
    const int side = left ? kLeft : kRight;
    const float bias = static_cast<float>(side * world.map->driving_side()) * world.slow_side_bias;
    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first + k;
      const Opening there = beside.at(k, slot, tracks[left][k]);
      candidates[k] |= exists[k] & there.is_gentle(users.safe_braking[slot]) &
                       (there.cost(users.politeness[slot]) < cost_to_beat[k] + bias);
    });
  }
  return candidates;
}

}  // namespace lanewise
