#include "driving/junctions.hpp"

#include <algorithm>

#include "driving/avoiding.hpp"
#include "driving/closures.hpp"
#include "driving/letting_in.hpp"
#include "driving/passing.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"
#include "driving/stopping.hpp"
#include "driving/strangers.hpp"
#include "world/near_pairs.hpp"

namespace lanewise {

namespace {

constexpr float kForesightTime = 8, kShortestForesight = 30;  // s, m

// Where a vehicle's way begins: in its lane, or in the one that it is changing to.
Place start_of_way(const World& world, int slot) {
  const Place own = world.users.place(slot);
  const int shift = world.users.lane_shift[slot];
  const Place target = shift == 0 ? own : world.map->shifted(own, shift).place;
  return target ? target : own;
}

// Lists a vehicle on every lane with conflicts that it may take, from approach `end` up to `most`.
int list_every_branch(World& world, int slot, Place from, float horizon, int end, int most) {
  JunctionState& junctions = world.junctions;
  const Lane& lane = world.map->lane(from.lane);
  if (lane.conflicts_from - from.s <= horizon &&
      lane.conflicts_to + world.users.tail[slot] >= from.s) {
    int& bucket = junctions.bucket_of(from.lane);
    junctions.approaches[end] = {slot, from.lane, from.s, bucket};
    bucket = end++;
  }
  // The shrinking horizon ends the search even in a ring of tiny lanes.
  for (int next : lane.successors) {
    if (lane.length - from.s < horizon && end < most)
      end = list_every_branch(world, slot, {next, from.s - lane.length}, horizon - 2, end, most);
  }
  return end;
}

// Lists a vehicle on the lanes with conflicts ahead of it, from approach `end` on, and finds
// the speed for its forks and for lower limits.
int list_approaches(World& world, int slot, int end) {
  JunctionState& junctions = world.junctions;
  const float speed = world.users.speed[slot];
  float horizon =
      max(min(kShortestForesight + kForesightTime * speed, kSightRange), junctions.granted[slot]);
  float& fork_speed = junctions.fork_speed[slot] = kInfinity;
  const int most = end + kMostApproaches;
  Place from = start_of_way(world, slot);
  if (world.hides_routes && slot != world.ego)
    return list_every_branch(world, slot, from, horizon, end, most);
  const float tail = max(world.users.tail[slot], kLongestPlainTail);
  const bool keeps_limits =
      !world.has_classic_rules && world.users.desired_speed[slot] == kInfinity;
  for (int searched = 0; from && -from.s < horizon && searched < kMostLanesSearched && end < most;
       ++searched) {
    const Lane& lane = world.map->lane(from.lane);
    if (lane.conflicts_from - from.s <= horizon && lane.conflicts_to + tail >= from.s) {
      horizon = max(horizon, lane.conflicts_to - from.s + kWaitingPlace);  // to the junction's end
      int& bucket = junctions.bucket_of(from.lane);
      junctions.approaches[end] = {slot, from.lane, from.s, bucket};
      bucket = end++;
    }
    if (lane.length - from.s >= horizon) break;
    from = {world.successor(slot, from.lane), from.s - lane.length};
    if (lane.forks) {
      const float branch_speed = world.map->lane(from.lane).start_speed;
      fork_speed = min(fork_speed, speed_before(branch_speed, -from.s - kGuideDistance));
    }
    if (from && keeps_limits && world.map->lane(from.lane).speed_limit < lane.speed_limit) {
      const float limit = world.users.limit_share[slot] * world.map->lane(from.lane).speed_limit;
      fork_speed = min(fork_speed, speed_before(limit, -from.s));
    }
  }
  return end;
}

// The leader that a driver follows at a junction, where bodies are closer than the lanes make out.
Neighbour leader_at_junction(const World& world, int slot, const Corridor& corridor) {
  constexpr float kCornerCut = 1.5f;  // m
  const RoadUsers& users = world.users;
  if (world.has_classic_rules) return corridor.leader();
  if (is_passing(world, slot)) return {};  // it looks for one at every sub-step
  Neighbour leader =
      users.commanded_offset[slot] == 0
          ? corridor.leader(0,
                            users.is_background(slot) ? following_range(users, slot) : kSightRange)
          : leader_in_the_way(world, slot, corridor);
  if (world.hides_routes) leader = past_people(world, corridor, leader);
  if (leader && (users.station_flags[leader.slot] & kTight))
    leader.gap -=
        kCornerCut * min(1 - dot(users.direction(slot), users.direction(leader.slot)), 1.0f);
  return leader;
}

void find_stops(World& world) {
  close_for_people(world);
  update_passing(world);
  for (int slot = 0; slot < world.users.slots; ++slot) {
    const Control control = world.users.control[slot];
    if (control != Control::kAbsent && control <= Control::kScripted && !world.order.is_aside(slot))
      find_stop(world, slot, start_of_way(world, slot));
  }
}

void settle_right_of_way(World& world) {
  JunctionState& junctions = world.junctions;
  const RoadUsers& users = world.users;
  world.order.forget_empty_lanes(users);
  std::ranges::fill(junctions.buckets, kNone);
  for (int slot = 0, end = 0; slot < users.slots; ++slot) {
    junctions.let_in_until[slot] -= junctions.travelled[slot];
    junctions.granted[slot] =
        users.control[slot] == Control::kDriver
            ? junctions.granted[slot] - junctions.travelled[slot]
            : max(committed_distance(users.speed[slot]), junctions.let_in_until[slot]);
    junctions.travelled[slot] = 0;
    if (users.present(slot) && !world.order.is_aside(slot) && users.kind[slot] != Kind::kPedestrian)
      end = list_approaches(world, slot, end);
    junctions.first_approach[slot + 1] = end;
  }
  if (!world.has_classic_rules) find_stops(world);

  for (int slot = 0; slot < users.slots; ++slot) {
    if (users.control[slot] != Control::kDriver) {
      junctions.is_ready[slot] = junctions.lacks_room[slot] = false;
      junctions.waits_for[slot] = kNone;
      junctions.may_face_obstacle[slot] = true;
      if (!world.has_classic_rules && !junctions.approaches_of(slot).empty())
        note_waiting(world, slot);
      continue;
    }
    const int claims = heeded_claims(users, slot);
    const Corridor corridor = users.lane_shift[slot] == 0
                                  ? Corridor(world, slot, claims)
                                  : Corridor(world, slot, start_of_way(world, slot), claims);
    const Neighbour leader = leader_at_junction(world, slot, corridor);
    if (!world.has_classic_rules) {
      junctions.stop_at[slot] =
          min(junctions.stop_at[slot], distance_to_waiting_place(world, slot, corridor, leader));
      junctions.may_face_obstacle[slot] =
          leader &&
          (users.kind[leader.slot] == Kind::kBicycle ||
           users.control[leader.slot] != Control::kDriver || is_obstacle(world, leader.slot));
    }
    Constraint constraint{leader.slot, leader.gap};
    if (world.hides_routes && !world.has_classic_rules) {
      constraint = negotiate_with_strangers(world, slot, corridor, leader);
    } else if (junctions.approaches_of(slot).empty()) {
      junctions.held_at[slot] = kInfinity;
      junctions.waits_for[slot] = leader.slot;
    } else {
      constraint = negotiate(world, slot, corridor, leader);
    }
    if (users.is_careful[slot] && !world.hides_routes) {
      Restraint restraint(world, slot);
      let_people_cross(world, slot, restraint);
    }
    junctions.followed[slot] = constraint.slot;
    junctions.followed_gap[slot] = constraint.gap;
  }
  list_near_pairs(world, kRightOfWayPeriod);
}

template <bool kIsClassic>
inline void heed_constraint(const JunctionState& junctions, RoadUsers& users, int slot) {
  const Obstacle ahead = followed_by(junctions, users, slot);
  const float for_forks = slow_for_bend(
      users.speed[slot], speed_before(junctions.fork_speed[slot], -junctions.travelled[slot]));
  users.acceleration_cap[slot] =
      min(min(users.acceleration_cap[slot], for_forks), follow_as<kIsClassic>(users, slot, ahead));
}

inline void heed_stop(const JunctionState& junctions, RoadUsers& users, int slot) {
  const float distance = junctions.stop_at[slot] - junctions.travelled[slot];
  users.acceleration_cap[slot] =
      min(users.acceleration_cap[slot],
          stop_within(users.following(slot), users.speed[slot], distance));
}

}  // namespace

bool update_right_of_way(World& world) {
  if (world.time < world.junctions.next_update) return false;
  settle_right_of_way(world);
  world.junctions.next_update = world.time + kRightOfWayPeriod - kTimeTolerance;
  return true;
}

LANEWISE_VECTORISED void heed_right_of_way(World& world, float duration) {
  JunctionState& junctions = world.junctions;
  RoadUsers& users = world.users;
  if (world.has_classic_rules) {
    for_each_slot(users.slots, [&](int slot) { heed_constraint<true>(junctions, users, slot); });
  } else {
    for_each_slot(users.slots, [&](int slot) { heed_constraint<false>(junctions, users, slot); });
    for_each_slot(users.slots, [&](int slot) { heed_stop(junctions, users, slot); });
  }
  for_each_slot(users.slots,
                [&](int slot) { junctions.travelled[slot] += users.lane_speed[slot] * duration; });
}

}  // namespace lanewise
