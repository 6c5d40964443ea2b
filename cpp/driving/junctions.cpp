#include "driving/junctions.hpp"

#include <algorithm>

#include "driving/letting_in.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"
#include "map/guide.hpp"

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

// Lists a vehicle on the lanes with conflicts ahead of it, from approach `end` on, and finds
// the speed for its forks.
int list_approaches(World& world, int slot, int end) {
  JunctionState& junctions = world.junctions;
  const float speed = world.users.speed[slot];
  float horizon =
      max(min(kShortestForesight + kForesightTime * speed, kSightRange), junctions.granted[slot]);
  float& fork_speed = junctions.fork_speed[slot] = kInfinity;
  const int most = end + kMostApproaches;
  Place from = start_of_way(world, slot);
  for (int searched = 0; from && -from.s < horizon && searched < kMostLanesSearched && end < most;
       ++searched) {
    const Lane& lane = world.map->lane(from.lane);
    if (lane.conflicts_from - from.s <= horizon &&
        lane.conflicts_to + kLongestPlainTail >= from.s) {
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
  }
  return end;
}

// Whether a background car is out of reach of all others until the next update, however they
// speed up and steer. Vehicles of other kinds look out for collisions themselves.
LANEWISE_VECTORISED void mark_isolated(JunctionState& junctions, const RoadUsers& users) {
  constexpr float kTime = kRightOfWayPeriod + 0.25f;  // s; an update may be a sub-step late
  constexpr float kBodies =
      2 * (kDefaultCar.nose() + 0.2f) + kMaxAcceleration * square(kTime);  // m
  for_each_slot(users.slots,
                [&](int slot) { junctions.is_isolated[slot] = users.is_background(slot); });
  for (int other = 0; other < users.slots; ++other) {
    if (!users.is_background(other)) continue;
    const Vector there = users.position(other);
    const float reach = kBodies + kTime * users.speed[other];
    for_each_slot(users.slots, [&](int slot) {
      const Vector apart = users.position(slot) - there;
      junctions.is_isolated[slot] &=
          (dot(apart, apart) > square(reach + kTime * users.speed[slot])) | (slot == other);
    });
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
    if (users.present(slot) && !world.order.is_aside(slot)) end = list_approaches(world, slot, end);
    junctions.first_approach[slot + 1] = end;
  }

  for (int slot = 0; slot < users.slots; ++slot) {
    if (users.control[slot] != Control::kDriver) {
      junctions.is_ready[slot] = junctions.lacks_room[slot] = false;
      junctions.waits_for[slot] = kNone;
      if (!world.has_classic_rules && !junctions.approaches_of(slot).empty())
        note_waiting(world, slot);
      continue;
    }
    const int claims = heeded_claims(users, slot);
    const Corridor corridor = users.lane_shift[slot] == 0
                                  ? Corridor(world, slot, claims)
                                  : Corridor(world, slot, start_of_way(world, slot), claims);
    Neighbour leader = corridor.leader();
    if (leader && !world.has_classic_rules && (users.station_flags[leader.slot] & kTight)) {
      // Round a sharp corner, the bodies are closer than the lane makes out.
      constexpr float kCornerCut = 1.5f;  // m
      leader.gap -=
          kCornerCut * min(1 - dot(users.direction(slot), users.direction(leader.slot)), 1.0f);
    }
    Constraint constraint{leader.slot, leader.gap};
    if (junctions.approaches_of(slot).empty()) {
      junctions.held_at[slot] = kInfinity;
      junctions.waits_for[slot] = leader.slot;
    } else {
      constraint = negotiate(world, slot, corridor, leader);
    }
    junctions.followed[slot] = constraint.slot;
    junctions.followed_gap[slot] = constraint.gap;
  }
  mark_isolated(junctions, users);
}

inline void heed_constraint(const JunctionState& junctions, RoadUsers& users, int slot) {
  const int followed = junctions.followed[slot], other = max(followed, 0);
  const float moves = followed == kNone ? 0 : 1;
  const float gap =
      junctions.followed_gap[slot] + moves * junctions.travelled[other] - junctions.travelled[slot];
  const bool is_gone = (followed != kNone) & !users.present(other);
  const Obstacle ahead{is_gone ? kInfinity : gap, moves * users.lane_speed[other],
                       -users.acceleration[other]};
  const float for_forks = slow_for_bend(
      users.speed[slot], speed_before(junctions.fork_speed[slot], -junctions.travelled[slot]));
  users.acceleration_cap[slot] =
      min(min(users.acceleration_cap[slot], for_forks),
          follow(users.following(slot), users.free_speed(slot), users.speed[slot], ahead));
}

LANEWISE_VECTORISED void heed_constraints(JunctionState& junctions, RoadUsers& users,
                                          float duration) {
  for_each_slot(users.slots, [&](int slot) { heed_constraint(junctions, users, slot); });
  for_each_slot(users.slots,
                [&](int slot) { junctions.travelled[slot] += users.lane_speed[slot] * duration; });
}

}  // namespace

void update_right_of_way(World& world, float duration) {
  if (world.time >= world.junctions.next_update) {
    settle_right_of_way(world);
    world.junctions.next_update = world.time + kRightOfWayPeriod - kTimeTolerance;
  }
  heed_constraints(world.junctions, world.users, duration);
}

}  // namespace lanewise
