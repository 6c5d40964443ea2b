#include "driving/screening.hpp"

#include <algorithm>

#include "driving/opening.hpp"

namespace lanewise {

namespace {

// The opening between two entries, as far as it shows without looking past the lane's ends.
inline Opening rough_opening(const World& world, int slot, Track track, int behind_rank,
                             int ahead_rank) {
  const RoadUsers& users = world.users;
  const LaneOrder::Entry &behind = world.order[behind_rank], &ahead = world.order[ahead_rank];
  const TrackScale scale = world.map->track_scale();
  const float gap_ahead =
      scale.metres(ahead.track - track) - users.nose[slot] - users.tail[ahead.slot];
  const float gap_behind =
      scale.metres(track - behind.track) - users.tail[slot] - users.nose[behind.slot];
  return opening(users, slot, {gap_ahead, users.speed[ahead.slot]}, gap_behind,
                 users.speed[behind.slot]);
}

// Roughly where a vehicle would be in the lane on `side`, or kOffTrack.
inline Track track_beside(const Map& map, const RoadUsers& users, int slot, int side) {
  const Station& station = map.station(users.station(slot, users.s[slot]));
  const int lane = station.neighbours[side == kLeft].place.lane;
  const float s =
      station.neighbours[side == kLeft].place.s + clamp(users.s[slot] - station.s, -1.0f, 1.0f);
  const Track track = map.lane(lane + (lane == kNone)).track_start + map.track_scale().of(s);
  return (lane != kNone) & users.present(slot) ? track : kOffTrack;
}

}  // namespace

LANEWISE_VECTORISED std::array<int, kVectorWidth> screen_lane_changes(const World& world,
                                                                      int first) {
  const RoadUsers& users = world.users;
  std::array<int, kVectorWidth> candidates{};
  float cost_to_beat[kVectorWidth];
  for_each_slot(kVectorWidth, [&](int k) {
    const int slot = first + k, rank = world.order.rank_of(slot);
    Opening own = rough_opening(world, slot, users.track[slot], rank - 1, rank);
    own.ahead.gap = users.gap[slot];
    own.ahead.speed = users.leader_speed[slot];
    cost_to_beat[k] = own.cost(users.politeness[slot]) - users.threshold[slot];
  });
#pragma GCC unroll 2
  for (int side = kRight; side <= kLeft; side += 2) {
    Track tracks[kVectorWidth];
    int ranks[kVectorWidth];

    for_each_slot(kVectorWidth,
                  [&](int k) { tracks[k] = track_beside(*world.map, users, first + k, side); });
    if (std::ranges::min(tracks) == kOffTrack) continue;
    world.order.rank_at(tracks, ranks);
    const float bias = static_cast<float>(side * world.map->driving_side()) * world.slow_side_bias;
    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first + k;
      const Opening there = rough_opening(world, slot, tracks[k], ranks[k] - 1, ranks[k]);
      candidates[k] |= (tracks[k] != kOffTrack) & there.is_gentle(users.safe_braking[slot]) &
                       (there.cost(users.politeness[slot]) < cost_to_beat[k] + bias);
    });
  }
  return candidates;
}

}  // namespace lanewise
