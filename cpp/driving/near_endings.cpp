#include "driving/near_endings.hpp"

#include "driving/perception.hpp"
#include "world/listed_vehicles.hpp"

namespace lanewise {

namespace {

// A vector of places, and the lanes and stations on which they lie.
struct Places {
  std::int32_t lane[kVectorWidth];  // may be kNone
  float s[kVectorWidth];

  // `look_up` fills in the rest.
  float lane_length[kVectorWidth], room[kVectorWidth];
  Track track[kVectorWidth];

  void look_up(const Map& map) {
    int lanes[kVectorWidth], stations[kVectorWidth];
    float stations_per_metre[kVectorWidth], station_s[kVectorWidth], unused[kVectorWidth];
    for_each_slot(kVectorWidth, [&](int k) { lanes[k] = max(lane[k], 0); });
    gather_quads([&](int k) { return &map.lane(lanes[k]).length; }, lane_length, unused,
                 stations_per_metre, stations);
    gather([&](int k) { return map.lane(lanes[k]).track_start; }, track);
    for_each_slot(kVectorWidth, [&](int k) {
      stations[k] += station_number(s[k], lane_length[k], stations_per_metre[k]);
      track[k] = map.track_scale().at(track[k], lane_length[k], s[k]);
    });
    gather([&](int k) { return map.station(stations[k]).s; }, station_s);
    gather([&](int k) { return map.station(stations[k]).room; }, room);
    for_each_slot(kVectorWidth, [&](int k) { room[k] -= s[k] - station_s[k]; });
  }
};

// The same as ?:, which a compiler would turn into a branch or a slow masked store.
inline float blend(int takes_first, float first, float second) {
  return std::bit_cast<float>((-takes_first & std::bit_cast<int>(first)) |
                              (~-takes_first & std::bit_cast<int>(second)));
}

// What a Corridor finds ahead of a vector of places, if it looks no further than the next vehicles.
struct Leaders {
  float gap[kVectorWidth], speed[kVectorWidth], braking[kVectorWidth];
  int is_sure[kVectorWidth];  // if not, a Corridor has to search on

  Obstacle operator[](int k) const { return {gap[k], speed[k], braking[k]}; }

  // `to_next_lane` is in metres.
  void find(const ListedVehicles& next, int k, Place from, float nose, int claims, float range,
            float to_next_lane) {
    const float distance = next.s[k] - from.s;
    const bool is_on_lane = next.is_on(k, from.lane), is_seen = is_on_lane & (distance <= range);
    const int heeded = next.claim[k] & claims;
    gap[k] = blend(is_seen, distance - nose - next.tail[k], kInfinity);
    speed[k] = blend(is_seen, next.lane_speed[k], 0);
    braking[k] = blend(is_seen, -next.acceleration[k], 0);
    is_sure[k] = is_on_lane ? heeded : to_next_lane > range;
  }
};

// Which of the slots from `from` to the end of its vector hold the drivers that are meant here.
inline std::array<int, kVectorWidth> lane_keepers(const RoadUsers& users, int first, int from) {
  std::array<int, kVectorWidth> found;
  for_each_slot(kVectorWidth, [&](int k) {
    const int slot = first + k;
    const int busy = users.lane_shift[slot] | users.side_claim[slot] | users.is_careful[slot];
    found[k] = (slot >= from) & users.near_ending(slot) & !users.has_left_map(slot) &
               (users.controller[slot] == Controller::kBackground) &
               (users.control[slot] == Control::kDriver) &
               (users.lane_policy[slot] == LanePolicy::kMobil) & (busy == 0) &
               (users.commanded_offset[slot] == 0);
  });
  return found;
}

// What one vector of them sees. Those who turn out to need a closer look drop out on the way.
template <bool kIsClassic>
class DriversNearEndings {
 public:
  DriversNearEndings(World& world, int first, const std::array<int, kVectorWidth>& chosen)
      : world_(world), users_(world.users), first_(first), is_served_(chosen) {
    look_ahead();
    // Few drivers have lanes on both sides, so each first looks at the one that it has.
    int wants_second[kVectorWidth];
    Places beside;
    for_each_slot(kVectorWidth, [&](int k) {
      const bool has_left = sides_[1].lane[k] != kNone;
      beside.lane[k] = has_left ? sides_[1].lane[k] : sides_[0].lane[k];
      beside.s[k] = has_left ? sides_[1].s[k] : sides_[0].s[k];
      const bool cares = (users_.yields[first_ + k] != 0) | (room_[k] < kSightRange);
      wants_second[k] = (is_served_[k] != 0) & cares & has_left & (sides_[0].lane[k] != kNone);
    });
    look_aside(beside);
    if (nonzero_bits(wants_second) != 0) look_aside(sides_[0]);
  }

  // Writes their columns, and returns who they are.
  std::array<int, kVectorWidth> serve() {
    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first_ + k;
      const auto set = [&](Column<float>& column, float value) {
        column[slot] = blend(is_served_[k], value, column[slot]);
      };
      set(users_.gap, leaders_.gap[k]);
      set(users_.leader_speed, leaders_.speed[k]);
      set(users_.leader_braking, leaders_.braking[k]);
      set(users_.acceleration_cap, cap_[k]);
      set(users_.target_offset, 0);
      set(users_.guided_curvature, kInfinity);
    });
    return is_served_;
  }

 private:
  // For the leader, and for the own lane's end.
  void look_ahead() {
    const Map& map = *world_.map;
    int stations[kVectorWidth];
    float station_s[kVectorWidth], curvature[kVectorWidth], offsets[2][kVectorWidth];
    float unused[kVectorWidth];
    for_each_slot(kVectorWidth,
                  [&](int k) { stations[k] = users_.station(first_ + k, users_.s[first_ + k]); });
    const auto station = [&](int k) { return &map.station(stations[k]); };
    gather_quads([&](int k) { return &station(k)->s; }, station_s, curvature, unused, unused);
    gather_quads([&](int k) { return &station(k)->room; }, room_, unused, sides_[0].lane,
                 sides_[0].s);
    gather_quads([&](int k) { return &station(k)->neighbours[0].offset; }, offsets[0],
                 sides_[1].lane, sides_[1].s, offsets[1]);
    const ListedVehicles next(world_, world_.order.ranks_from(first_), 1);
    const float joins = map.is_network() ? 0 : kInfinity;  // added to the distance to the next lane

    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first_ + k;
      const float past_station = users_.s[slot] - station_s[k];
      room_[k] -= past_station;
      sides_[0].s[k] += past_station * (1 - curvature[k] * offsets[0][k]);
      sides_[1].s[k] += past_station * (1 - curvature[k] * offsets[1][k]);
      leaders_.find(next, k, users_.place(slot), users_.nose[slot], heeded_claims(users_, slot),
                    kIsClassic ? kSightRange : following_range(users_, slot),
                    users_.lane_length[slot] - users_.s[slot] + joins);
    });
    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first_ + k;
      const float for_end = follow_as<true>(users_, slot, dead_end(users_, slot, room_[k]));
      cap_[k] = blend(room_[k] < kSightRange, max(for_end, -kMaxBraking), kInfinity);
    });
    for_each_slot(kVectorWidth, [&](int k) {
      // Outside the classic scenarios, there is more to merging than braking for the end.
      const bool is_simple = (leaders_.is_sure[k] != 0) & (kIsClassic | (room_[k] >= kSightRange));
      is_served_[k] &= is_simple ? ~0 : 0;
    });
  }

  // For a vehicle to let in, and for a gap to change into.
  void look_aside(Places& beside) {
    int ranks[kVectorWidth], looks[kVectorWidth], may_change[kVectorWidth];
    beside.look_up(*world_.map);
    world_.order.rank_at(beside.track, ranks);
    const ListedVehicles ahead(world_, ranks, 0), behind(world_, ranks, -1);
    const float joins = world_.map->is_network() ? 0 : kInfinity;
    Leaders mergers;

    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first_ + k, lane = beside.lane[k];
      const float s = beside.s[k], nose = users_.nose[slot];
      mergers.find(ahead, k, {lane, s}, nose, kBody, kSightRange,
                   beside.lane_length[k] - s + joins);
      looks[k] = (lane != kNone) & (users_.yields[slot] != 0) &
                 (beside.room[k] <= merge_zone(users_.speed[slot], room_[k]));

      const auto is_in_the_way = [&](const ListedVehicles& other, float gap) {
        return (other.lane[k] == lane) & ((other.claim[k] & kAnyClaim) != 0) & (gap <= kLastGap);
      };
      const bool is_blocked =
          is_in_the_way(ahead, ahead.s[k] - s - nose - ahead.tail[k]) |
          is_in_the_way(behind, s - behind.s[k] - users_.tail[slot] - behind.nose[k]);
      may_change[k] = (room_[k] < kSightRange) & (lane != kNone) & !is_blocked;
    });
    for_each_slot(kVectorWidth, [&](int k) {
      const int is_unsure = mergers.is_sure[k] == 0 ? ~0 : 0;
      is_served_[k] &= ~(may_change[k] | (looks[k] & is_unsure));
    });
    if (nonzero_bits(looks) == 0) return;
    for_each_slot(kVectorWidth, [&](int k) {
      const int slot = first_ + k;
      const float allowed =
          max(follow_as<kIsClassic>(users_, slot, mergers[k]), -users_.comfortable_braking[slot]);
      const int can = can_let_in(users_.following(slot), users_.speed[slot], mergers[k]);
      cap_[k] = min(cap_[k], blend(looks[k] & can, allowed, kInfinity));
    });
  }

  World& world_;
  RoadUsers& users_;
  int first_;
  std::array<int, kVectorWidth> is_served_;
  Places sides_[2];  // right, left
  float room_[kVectorWidth], cap_[kVectorWidth];
  Leaders leaders_;
};

}  // namespace

LANEWISE_VECTORISED std::array<int, kVectorWidth> perceive_near_endings(World& world, int from) {
  constexpr int kFewest = 3;  // for fewer, `perceive` is quicker
  const int first = from - from % kVectorWidth;
  const auto chosen = lane_keepers(world.users, first, from);
  if (world.hides_routes || std::popcount(nonzero_bits(chosen.data())) < kFewest) return {};
  return world.has_classic_rules ? DriversNearEndings<true>(world, first, chosen).serve()
                                 : DriversNearEndings<false>(world, first, chosen).serve();
}

}  // namespace lanewise
