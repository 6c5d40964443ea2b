#include "driving/screening.hpp"

#include <algorithm>

#include "driving/opening.hpp"

namespace lanewise {

namespace {

// The opening between two entries, as far as it shows without looking past the lane's ends.
inline Opening glimpse(const World& world, int slot, Track track, int behind_rank, int ahead_rank) {
  const Vehicles& vehicles = world.vehicles;
  const LaneOrder::Entry &behind = world.order[behind_rank], &ahead = world.order[ahead_rank];
  const float gap_ahead =
      metres(ahead.track - track) - vehicles.nose[slot] - vehicles.tail[ahead.slot];
  const float gap_behind =
      metres(track - behind.track) - vehicles.tail[slot] - vehicles.nose[behind.slot];
  return opening(vehicles, slot, {gap_ahead, vehicles.speed[ahead.slot]}, gap_behind,
                 vehicles.speed[behind.slot]);
}

// Roughly where a vehicle would be in the lane on `side`, or kOffTrack.
inline Track track_beside(const Map& map, const Vehicles& vehicles, int slot, int side) {
  const Station& station = map.station(vehicles.station(slot, vehicles.s[slot]));
  const int lane = station.neighbours[side == kLeft].place.lane;
  const float s =
      station.neighbours[side == kLeft].place.s + clamp(vehicles.s[slot] - station.s, -1.0f, 1.0f);
  const Track track =
      map.lane(lane + (lane == kNone)).track_start + static_cast<Track>(s * kTrackPerMetre);
  return (lane != kNone) & vehicles.present(slot) ? track : kOffTrack;
}

}  // namespace

LANEWISE_VECTORISED std::array<int, kVectorWidth> glance_aside(const World& world, int first) {
  const Vehicles& vehicles = world.vehicles;
  std::array<int, kVectorWidth> tempted{};
  float cost_to_beat[kVectorWidth];
  for_each_slot(kVectorWidth, [&](int k) {
    const int slot = first + k, rank = world.order.rank_of(slot);
    Opening own = glimpse(world, slot, vehicles.track[slot], rank - 1, rank);
    own.ahead.gap = vehicles.gap[slot];
    own.ahead.speed = vehicles.leader_speed[slot];
    cost_to_beat[k] = own.cost(vehicles.politeness[slot]) - vehicles.threshold[slot];
  });
#pragma GCC unroll 2
  for (int side = kRight; side <= kLeft; side += 2) {
    Track tracks[kVectorWidth];
    int ranks[kVectorWidth];

    for_each_slot(kVectorWidth,
                  [&](int k) { tracks[k] = track_beside(*world.map, vehicles, first + k, side); });
    if (std::ranges::min(tracks) == kOffTrack) continue;
    world.order.rank_at(tracks, ranks);
    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first + k;
      const Opening there = glimpse(world, slot, tracks[k], ranks[k] - 1, ranks[k]);
      tempted[k] |= (tracks[k] != kOffTrack) & there.is_gentle(vehicles.safe_braking[slot]) &
                    (there.cost(vehicles.politeness[slot]) < cost_to_beat[k]);
    });
  }
  return tempted;
}

}  // namespace lanewise
