#include "driving/perception.hpp"

#include <tuple>

#include "driving/lane_choice.hpp"

namespace lanewise {

namespace {

constexpr float kMergeZone = 80;     // m before a lane's end in which its traffic is let in
constexpr float kMergeZoneTime = 7;  // s; the same on fast roads
constexpr float kCrawl = 1;          // m/s

// Whether a vehicle that is pulling out to `side` already has its nose clear of its old leader.
bool clears(const World& world, int slot, int side, Neighbour leader) {
  constexpr float kClearance = 0.3f;  // m
  if (world.order[leader.rank].is_side()) return false;
  const Vehicles& vehicles = world.vehicles;
  const int other = leader.slot;
  const Vector nose = vehicles.position(slot) + vehicles.nose[slot] * vehicles.direction(slot);
  const Vector along = world.map->station(vehicles.place(other)).tangent;
  // From afar, a bend would pass for clearance.
  const float bend = 0.5f * std::abs(vehicles.lane_curvature[other]) * square(leader.gap);
  return static_cast<float>(side) * cross(along, nose - vehicles.position(other)) - bend >
         vehicles.half_width[slot] + vehicles.half_width[other] + kClearance;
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

// Whether a courteous driver can still let `merger` in. At a crawl it gives up, so that it never
// waits for ever on a car that does not come.
bool can_let_in(const Following& driver, float speed, Obstacle merger) {
  const float room = merger.gap - 0.5f * driver.minimum_gap;
  return speed > kCrawl && room > 0 &&
         square(max(speed - merger.speed, 0.0f)) < 2 * driver.comfortable_braking * room;
}

// What the goal asks a driver to slow down for: its last chance to change lanes, or the stop.
Obstacle goal_as_obstacle(const World& world, int slot) {
  constexpr float kStopInside = 4;  // m
  const Goal& goal = *world.goal;
  const Vehicles& vehicles = world.vehicles;
  const Place place = vehicles.place(slot);
  const float spare = vehicles.minimum_gap[slot];
  if (side_towards_goal(world, slot) && world.map->room(place) == kInfinity) {
    const auto changes = static_cast<float>(std::abs(goal.lane_changes(place.lane)));
    const float room = goal.last_chance(place) - kPullOutRoom - kChangingRoom * changes;
    if (room > -1) return {room + spare};
  }
  if (goal.top_speed() >= vehicles.free_speed(slot) || goal.lane_changes(place.lane) != 0)
    return {};
  if (goal.contains(place)) return {vehicles.speed[slot] > goal.top_speed() ? 0 : kInfinity};
  return {goal.distance(place) + kStopInside + spare, goal.top_speed()};
}

// The most that a driver may accelerate, given everything but the leader in its own lane.
float acceleration_cap(const World& world, int slot) {
  const Vehicles& vehicles = world.vehicles;
  const Following driver = vehicles.following(slot);
  const Place place = vehicles.place(slot);
  const int shift = vehicles.lane_shift[slot];
  if (vehicles.has_left_map(slot)) return -kFirmBraking;
  float cap = kInfinity;
  const auto mind = [&](Obstacle obstacle, float hardest_braking = kMaxBraking) {
    const float wish = follow(driver, vehicles.free_speed(slot), vehicles.speed[slot], obstacle);
    cap = min(cap, max(wish, -hardest_braking));
  };
  const auto leader_at = [&](Place where, int claims) {
    return where ? Corridor(world, slot, where, claims).leader() : Neighbour{};
  };

  if (shift != 0) {
    const Place target = world.map->shifted(place, shift).place;
    mind(as_obstacle(vehicles, leader_at(target, kBody | kSignal)));
    if (vehicles.near_ending(slot) || std::abs(shift) > 1) mind(dead_end(world, slot, target));
    return cap;
  }
  const bool lane_may_end = vehicles.near_ending(slot);
  if (lane_may_end && world.map->room(place) < kSightRange) mind(dead_end(world, slot, place));
  if (vehicles.side_claim[slot] & kBody) {
    const Neighbour leader = leader_at(vehicles.side_place(slot), kBody);
    if (leader && !clears(world, slot, -vehicles.side[slot], leader)) {
      mind(as_obstacle(vehicles, leader));
    }
  }
  for (int side : {kLeft, kRight}) {
    if (!lane_may_end || !vehicles.yields[slot]) break;
    const Place beside = world.map->beside(place, side).place;
    const float zone = min(max(kMergeZone, kMergeZoneTime * vehicles.speed[slot]),
                           world.map->room(place) - kPullOutRoom);
    if (!beside || world.map->room(beside) > zone) continue;
    const Obstacle merger = as_obstacle(vehicles, leader_at(beside, kBody));
    if (can_let_in(driver, vehicles.speed[slot], merger)) {
      mind(merger, driver.comfortable_braking);
    } else if (merger.gap < kInfinity && merger.speed < kCrawl) {
      // Too near to let in. But if it is the tail of a queue, the head may be far enough.
      const Obstacle head{dead_end(world, slot, beside).gap - kCar.length - driver.minimum_gap};
      if (can_let_in(driver, vehicles.speed[slot], head)) mind(head, driver.comfortable_braking);
    }
  }
  if (world.goal && vehicles.lane_policy[slot] == LanePolicy::kGapMerge) {
    mind(goal_as_obstacle(world, slot), driver.comfortable_braking);
  }
  if (const int side = side_towards_goal(world, slot)) {
    const Place target = world.map->beside(place, side).place;
    if (const float fit = world.map->cautious_speed(target); fit < vehicles.speed[slot]) {
      cap = min(cap, follow(driver, fit, vehicles.speed[slot], {}));
    }
    const Obstacle ahead = as_obstacle(vehicles, leader_at(target, kBody));
    // A slow queue is better passed: the gaps open at its front.
    if (ahead.speed > 0.5f * vehicles.free_speed(slot)) {
      cap = min(cap, line_up(driver, vehicles.speed[slot], ahead));
    }
    // Stay far enough behind a slow leader to pull out.
    const float slowness = max(1 - vehicles.leader_speed[slot] / 5, 0.0f);
    mind({vehicles.gap[slot] - slowness * kPullOutRoom, vehicles.leader_speed[slot]},
         driver.comfortable_braking);
  }
  return cap;
}

inline void glance_ahead(const LaneOrder& order, Vehicles& vehicles, int slot) {
  const LaneOrder::Entry& next = order[order.rank_of(slot) + 1];
  const int leader = next.slot, claim = next.claim;
  const float distance = metres(next.track - vehicles.track[slot]);
  const float gap = distance - vehicles.nose[slot] - vehicles.tail[leader];
  const float leader_speed = vehicles.lane_speed[leader];
  const float leader_braking = -vehicles.acceleration[leader];
  const bool in_sight = distance <= kSightRange;
  const bool follows = in_sight & ((claim & heeded_claims(vehicles, slot)) != 0);
  const int busy = vehicles.lane_shift[slot] | vehicles.side_claim[slot] |
                   (vehicles.station_flags[slot] & kNearEnding);
  const bool cruises = (vehicles.background[slot] != 0) & (busy == 0) & (follows | !in_sight);

  vehicles.gap[slot] = in_sight ? gap : kInfinity;
  vehicles.leader_speed[slot] = leader_speed;
  vehicles.leader_braking[slot] = leader_braking;
  vehicles.acceleration_cap[slot] = kInfinity;
  vehicles.target_offset[slot] = 0;

  vehicles.alert[slot] = vehicles.present(slot) & !cruises;
  vehicles.exposed[slot] =
      vehicles.present(slot) & ((vehicles.in_the_clear[slot] == 0) | (gap <= kLongestClearTail));
}

}  // namespace

LANEWISE_VECTORISED void glance_ahead(World& world) {
  for_each_slot(world.vehicles.slots,
                [&](int slot) { glance_ahead(world.order, world.vehicles, slot); });
}

void look_closely(World& world, int slot) {
  Vehicles& vehicles = world.vehicles;
  if (!vehicles.tracks_lane(slot)) return;
  int& shift = vehicles.lane_shift[slot];
  // If the target lane has ended, the nearest one on the way takes its place.
  std::tie(shift, vehicles.target_offset[slot]) =
      world.map->nearest_shift(vehicles.place(slot), shift);

  if (vehicles.control[slot] != Control::kDriver) return;

  const Corridor corridor(world, slot, heeded_claims(vehicles, slot));
  Neighbour leader = corridor.leader();
  if (shift != 0 && leader && clears(world, slot, shift > 0 ? kLeft : kRight, leader)) {
    leader = corridor.leader(1);
  }
  const Obstacle ahead = as_obstacle(vehicles, leader);
  // Who is pulling out may creep right up to the old leader, or they would block both lanes.
  const bool creeps = shift != 0 && ahead.speed < kCrawl;
  vehicles.gap[slot] = ahead.gap + (creeps ? vehicles.minimum_gap[slot] - kLastGap : 0);
  vehicles.leader_speed[slot] = ahead.speed;
  vehicles.leader_braking[slot] = ahead.braking;
  vehicles.acceleration_cap[slot] = acceleration_cap(world, slot);
}

}  // namespace lanewise
