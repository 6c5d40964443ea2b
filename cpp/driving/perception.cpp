#include "driving/perception.hpp"

#include <tuple>

#include "driving/careful.hpp"
#include "driving/gap_seeking.hpp"
#include "driving/lane_choice.hpp"
#include "driving/letting_in.hpp"
#include "driving/passing.hpp"
#include "driving/strangers.hpp"

namespace lanewise {

namespace {

constexpr float kMergeZone = 80;         // m before a lane's end in which its traffic is let in
constexpr float kMergeZoneTime = 7;      // s; the same on fast roads
constexpr float kRatherThanMiss = 3.4f;  // m/s^2 with which a careful driver brakes for its goal

// Whether a vehicle that is pulling out to `side` already has its nose clear of its old leader.
bool clears(const World& world, int slot, int side, Neighbour leader) {
  constexpr float kClearance = 0.3f;  // m
  if (world.order[leader.rank].is_side()) return false;
  const RoadUsers& users = world.users;
  const int other = leader.slot;
  const Vector nose = users.position(slot) + users.nose[slot] * users.direction(slot);
  const Vector along = world.map->station(users.place(other)).tangent;
  // From afar, a bend would pass for clearance.
  const float bend = 0.5f * std::abs(users.lane_curvature[other]) * square(leader.gap);
  return static_cast<float>(side) * cross(along, nose - users.position(other)) - bend >
         users.half_width[slot] + users.half_width[other] + kClearance;
}

// The acceleration that tucks a vehicle in just behind a car in the next lane, where the gap that
// the next car leaves is at its widest.
float line_up(const Following& driver, float speed, Obstacle ahead) {
  const float tucked_gap =
      max(1.5f, 0.8f * (driver.minimum_gap + driver.time_headway * speed) + 0.2f);  // m
  constexpr float kStiffness = 0.6f, kDamping = 1.5f;                               // 1/s^2, 1/s
  constexpr float kGentleBraking = 2;                                               // m/s^2
  return max(kStiffness * (ahead.gap - tucked_gap) + kDamping * (ahead.speed - speed),
             -kGentleBraking);
}

// Metres to where a driver waits to change lanes for its goal, but not where no change could be
// made.
float distance_to_last_chance(const World& world, int slot) {
  const float room = room_for_changes(world, slot);
  if (room == kInfinity || world.users.speed[slot] >= kCrawl) return room;
  const int side = side_towards_goal(world, slot);
  const bool could_change =
      side && has_room_to_change(*world.map, world.users.place(slot), side, 0, true) &&
      (world.has_classic_rules || is_ready_to_change(world, slot));
  return could_change ? room : kInfinity;
}

// For a goal that asks a driver to slow down or stop.
Obstacle goal_as_obstacle(const World& world, int slot) {
  constexpr float kStopInside = 4;  // m
  const Goal& goal = *world.goal_of(slot);
  const RoadUsers& users = world.users;
  const Place place = users.place(slot);
  const float spare = users.minimum_gap[slot];
  if (goal.top_speed() >= users.free_speed(slot) || goal.lane_changes(place.lane) != 0) return {};
  if (goal.contains(place)) return {users.speed[slot] > goal.top_speed() ? 0 : kInfinity};
  return {goal.distance(place) + kStopInside + spare, goal.top_speed()};
}

// Easing off early for a lane's end, as IDM does, would leave a driver too slow to merge.
float acceleration_to_merge(const World& world, int slot, Obstacle end) {
  constexpr float kLateBraking = 2.5f;  // m/s^2
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot];
  const int side = side_that_goes_on(*world.map, users.place(slot));
  const float needed = square(speed) / (2 * max(end.gap - users.minimum_gap[slot], 0.1f));
  if (needed > kLateBraking) return -needed;
  const Place target = world.map->beside(users.place(slot), side).place;
  const Obstacle ahead = as_obstacle(users, Corridor(world, slot, target, kBody).leader());
  return ahead.speed > speed / 2 ? line_up(users.following(slot), speed, ahead)
                                 : users.max_acceleration[slot];
}

// A careful driver chooses its own speed for a free road.
float allowed_behind(const World& world, int slot, Obstacle obstacle) {
  const RoadUsers& users = world.users;
  if (!users.is_careful[slot]) return follow_as<false>(users, slot, obstacle);
  Following driver = users.following(slot);
  if (users.lane_shift[slot] != 0 || users.side_claim[slot]) driver.time_headway = kClosedUpHeadway;
  return follow_gently(driver, users.speed[slot], obstacle);
}

// The most that a driver may accelerate, given everything but the leader in its own lane.
template <bool kIsClassic>
float acceleration_cap(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Following driver = users.following(slot);
  const Place place = users.place(slot);
  const int shift = users.lane_shift[slot];
  const bool is_careful = !kIsClassic && users.is_careful[slot];
  if (users.has_left_map(slot)) return is_careful ? -driver.comfortable_braking : -kFirmBraking;
  float cap = kInfinity;
  const auto heed = [&](Obstacle obstacle, float hardest_braking = kMaxBraking) {
    const float allowed_acceleration =
        kIsClassic ? follow_as<true>(users, slot, obstacle) : allowed_behind(world, slot, obstacle);
    cap = min(cap, max(allowed_acceleration, -hardest_braking));
  };
  const auto slow_for = [&](Place target) {
    const float fit = world.map->cautious_speed(target), speed = users.speed[slot];
    if (fit >= speed) return;
    cap = min(cap, max(follow(driver, fit, speed, {}), is_careful ? -kRatherThanMiss : -kInfinity));
  };
  const auto leader_at = [&](Place where, int claims) {
    return where ? Corridor(world, slot, where, claims).leader() : Neighbour{};
  };

  if (shift != 0) {
    const Place target = world.map->shifted(place, shift).place;
    heed(as_obstacle(users, leader_at(target, kBody | kSignal)));
    if (users.near_ending(slot) || std::abs(shift) > 1) heed(dead_end(world, slot, target));
    if (is_careful && target) slow_for(target);
    return cap;
  }
  const bool lane_may_end = users.near_ending(slot);
  if (lane_may_end && world.map->room(place) < kSightRange) {
    Obstacle end = dead_end(world, slot, place);
    // With its goal before the end, a driver needs no room to pull out.
    const Goal* goal = kIsClassic ? nullptr : world.goal_of(slot);
    if (goal && goal->has_section_on(place.lane) && !goal->contains(place) &&
        !goal->is_missed(place)) {
      end.gap += kPullOutRoom + driver.minimum_gap - kLastGap;
    }
    if (is_careful) {
      cap = stop_late(world, slot, end.gap - driver.minimum_gap);
    } else if (!kIsClassic && merges_at_speed(world, slot)) {
      cap = acceleration_to_merge(world, slot, end);
    } else {
      heed(end);
    }
  }
  if (users.side_claim[slot] & kBody) {
    const Neighbour leader = leader_at(users.side_place(slot), kBody);
    if (leader && !clears(world, slot, -users.side[slot], leader)) {
      heed(as_obstacle(users, leader));
    }
  }
  for (int side : {kLeft, kRight}) {
    if (!lane_may_end || !makes_room(users, slot)) break;
    const Place beside = world.map->beside(place, side).place;
    const float zone = min(max(kMergeZone, kMergeZoneTime * users.speed[slot]),
                           world.map->room(place) - kPullOutRoom);
    if (!beside || world.map->room(beside) > zone) continue;
    const Obstacle merger = as_obstacle(users, leader_at(beside, kBody));
    if (can_let_in(driver, users.speed[slot], merger)) heed(merger, driver.comfortable_braking);
  }
  if (users.lane_policy[slot] == LanePolicy::kGapMerge && world.goal_of(slot)) {
    const float room = distance_to_last_chance(world, slot);
    const float hardest = is_careful ? kRatherThanMiss : driver.comfortable_braking;
    if (room == kInfinity) {
      const bool has_arrived = world.goal_of(slot)->contains(place);
      heed(goal_as_obstacle(world, slot), has_arrived ? driver.comfortable_braking : hardest);
    } else if (is_careful) {
      cap = min(cap, max(stop_late(world, slot, room), -hardest));
    } else {
      heed({room + driver.minimum_gap}, hardest);
    }
  }
  if (const int side = side_towards_goal(world, slot)) {
    const Place target = world.map->beside(place, side).place;
    slow_for(target);
    const Obstacle ahead = as_obstacle(users, leader_at(target, kBody));
    // A slow queue is better passed: the gaps open at its front.
    if (!is_careful && ahead.speed > 0.5f * users.free_speed(slot)) {
      cap = min(cap, line_up(driver, users.speed[slot], ahead));
    }
    // Stay far enough behind a slow leader to pull out.
    if (is_careful) return min(cap, stay_able_to_pull_out(world, slot));
    const float slowness = max(1 - users.leader_speed[slot] / 5, 0.0f);
    heed({users.gap[slot] - slowness * kPullOutRoom, users.leader_speed[slot]},
         driver.comfortable_braking);
  }
  return cap;
}

inline void find_leader(const LaneOrder& order, TrackScale scale, RoadUsers& users, int slot) {
  const LaneOrder::Entry& next = order[order.rank_of(slot) + 1];
  const int leader = next.slot, claim = next.claim;
  const float distance = scale.metres(next.track - users.track[slot]);
  const float gap = distance - users.nose[slot] - users.tail[leader];
  const float leader_speed = users.lane_speed[leader];
  const float leader_braking = -users.acceleration[leader];
  const bool in_sight = distance <= kSightRange;
  const bool follows = in_sight & ((claim & heeded_claims(users, slot)) != 0);
  const int busy =
      users.lane_shift[slot] | users.side_claim[slot] | (users.station_flags[slot] & kNearEnding);
  const bool cruises = users.is_background(slot) & (busy == 0) & (follows | !in_sight);

  users.gap[slot] = in_sight ? gap : kInfinity;
  users.leader_speed[slot] = leader_speed;
  users.leader_braking[slot] = leader_braking;
  users.acceleration_cap[slot] = kInfinity;
  users.target_offset[slot] = 0;

  users.needs_perception[slot] =
      users.present(slot) * (kIsBusy * !cruises + kIsSlow * (users.speed[slot] < kWalkingPace));
  users.may_collide[slot] =
      users.present(slot) & ((users.is_well_inside[slot] == 0) | (gap <= kLongestPlainTail));
}

}  // namespace

LANEWISE_VECTORISED void find_leaders(World& world) {
  const TrackScale scale = world.map->track_scale();
  for_each_slot(world.users.slots,
                [&](int slot) { find_leader(world.order, scale, world.users, slot); });
}

LANEWISE_VECTORISED void flag_offset_drivers(RoadUsers& users) {
  for_each_slot(users.slots, [&](int slot) {
    users.needs_perception[slot] |= kIsBusy * (users.commanded_offset[slot] != 0);
  });
}

void perceive(World& world, int slot) {
  RoadUsers& users = world.users;
  users.guided_curvature[slot] = kInfinity;
  if (!users.tracks_lane(slot)) return;
  int& shift = users.lane_shift[slot];
  // If the target lane has ended, the nearest one on the way takes its place.
  std::tie(shift, users.target_offset[slot]) = world.map->nearest_shift(users.place(slot), shift);
  const bool keeps_offset = shift == 0 && users.commanded_offset[slot] != 0;
  if (keeps_offset) users.target_offset[slot] = offset_kept(world, slot);

  // How a careful driver steers past others depends on its leader.
  if (users.control[slot] != Control::kDriver && !users.is_careful[slot]) return;

  const Corridor corridor(world, slot, heeded_claims(users, slot));
  Neighbour leader = keeps_offset
                         ? leader_in_the_way(world, slot, corridor)
                         : corridor.leader(0, !world.has_classic_rules && users.is_background(slot)
                                                  ? following_range(users, slot)
                                                  : kSightRange);
  // A long body may be alongside several.
  const int most_cleared = shift == 0 ? 0 : users.is_heavy(slot) ? 3 : 1;
  for (int cleared = 1;
       cleared <= most_cleared && leader && clears(world, slot, shift > 0 ? kLeft : kRight, leader);
       ++cleared)
    leader = corridor.leader(cleared);
  if (world.hides_routes) leader = past_people(world, corridor, leader);
  const Obstacle ahead = as_obstacle(users, leader);
  // Who is pulling out may creep right up to the old leader, or they would block both lanes.
  const bool passes = keeps_offset && is_passing(world, slot);
  const bool creeps = (shift != 0 || passes) && ahead.speed < kCrawl;
  users.gap[slot] =
      ahead.gap +
      (creeps ? users.minimum_gap[slot] - (users.is_heavy(slot) ? 3 : 1) * kLastGap : 0);
  if (creeps && ahead.gap < kPullOutRoom - 1 &&
      (passes ? users.speed[slot] < kWalkingPace && std::abs(users.sin_error[slot]) < 0.55f &&
                    std::abs(users.target_offset[slot] - users.offset[slot]) > 1
              : is_behind_obstacle(world, slot))) {
    // So close up, it takes full lock to get the nose past.
    users.guided_curvature[slot] =
        std::copysign(users.curvature_limit[slot], users.target_offset[slot]);
    users.gap[slot] = min(ahead.gap + kLastGap, kLastGap) + users.minimum_gap[slot] - 0.2f;
  }
  if (passes && users.guided_curvature[slot] == kInfinity)
    users.guided_curvature[slot] = curvature_for_passing(world, slot);
  users.leader_speed[slot] = ahead.speed;
  users.leader_braking[slot] = ahead.braking;
  users.acceleration_cap[slot] =
      world.has_classic_rules && !(world.has_careful_drivers && users.is_careful[slot])
          ? acceleration_cap<true>(world, slot)
          : acceleration_cap<false>(world, slot);
}

}  // namespace lanewise
