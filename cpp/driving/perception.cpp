#include "driving/perception.hpp"

#include "driving/lane_choice.hpp"

namespace lanewise {

namespace {

// Whether a vehicle that is pulling out to `side` already has its nose clear of its old leader.
bool clears(const World& world, int slot, int side, Neighbour leader) {
  constexpr float kClearance = 0.4f;  // m
  const Vehicles& vehicles = world.vehicles;
  if (world.order[leader.rank].is_side || vehicles.side_claim[leader.slot]) return false;
  const float nose = vehicles.offset[slot] + vehicles.nose[slot] * vehicles.sin_error[slot];
  return static_cast<float>(side) * (nose - vehicles.offset[leader.slot]) >
         vehicles.half_width[slot] + vehicles.half_width[leader.slot] + kClearance;
}

// Whether a courteous driver can still let `merger` in. At a crawl it gives up, so that it never
// waits for ever on a car that does not come.
bool can_let_in(const Following& driver, float speed, Obstacle merger) {
  const float room = merger.gap - 0.5f * driver.minimum_gap;
  return speed > 1 && room > 0 &&
         square(max(speed - merger.speed, 0.0f)) < 2 * driver.comfortable_braking * room;
}

// The most that a driver may accelerate, given everything but the leader in its own lane.
float acceleration_cap(const World& world, int slot) {
  const Vehicles& vehicles = world.vehicles;
  const Following driver = vehicles.following(slot);
  const Place place = vehicles.place(slot);
  const int shift = vehicles.lane_shift[slot];
  float cap = kInfinity;
  const auto mind = [&](Obstacle obstacle, float hardest_braking = kMaxBraking) {
    const float wish = follow(driver, vehicles.free_speed[slot], vehicles.speed[slot], obstacle);
    cap = min(cap, max(wish, -hardest_braking));
  };
  const auto leader_at = [&](Place where, int claims) {
    return where ? Corridor(world, slot, where, claims).leader() : Neighbour{};
  };

  if (shift != 0) {
    const Place target = world.map->shifted(place, shift).place;
    mind(as_obstacle(vehicles, leader_at(target, kBody | kSignal)));
    mind(dead_end(world, slot, target));
    return cap;
  }
  if (vehicles.room[slot] < kSightRange) mind(dead_end(world, slot, place));
  if (vehicles.side_claim[slot] & kBody) {
    const Neighbour leader = leader_at(vehicles.side_place(slot), kBody);
    if (leader && !clears(world, slot, -vehicles.side[slot], leader)) {
      mind(as_obstacle(vehicles, leader));
    }
  }
  if (vehicles.ending_side[slot] != 0 && vehicles.yields[slot]) {
    const Place ending = world.map->beside(place, vehicles.ending_side[slot]).place;
    const Obstacle merger = as_obstacle(vehicles, leader_at(ending, kBody));
    if (can_let_in(driver, vehicles.speed[slot], merger)) mind(merger, driver.comfortable_braking);
  }
  if (const int side = side_towards_goal(world, slot)) {
    // Line up behind the car in front of the gap, unless about to pass it anyway.
    const Obstacle ahead =
        as_obstacle(vehicles, leader_at(world.map->beside(place, side).place, kBody));
    if (vehicles.speed[slot] < ahead.speed + 2) mind(ahead, driver.comfortable_braking);
  }
  return cap;
}

// Only courteous drivers react to a car that is merely heading for their lane.
inline int heeded_claims(const Vehicles& vehicles, int slot) {
  return vehicles.yields[slot] ? kAnyClaim : kBody | kSignal;
}

// The common case: a background driver in the middle of its lane, behind the next in the order.
inline void glance(const World& world, Vehicles& vehicles, int slot) {
  const Lane& lane = world.map->lane(vehicles.lane[slot]);
  const float desired = vehicles.desired_speed[slot], limit = lane.speed_limit;
  const LaneOrder::Entry& next = world.order[world.order.rank(slot) + 1];
  const int leader = next.slot;
  const float distance = next.s - vehicles.s[slot];
  const float gap = distance - vehicles.nose[slot] - vehicles.tail[leader];
  const bool in_sight = (next.lane == vehicles.lane[slot]) & (distance <= kSightRange);
  const bool heeded = (next.claim & heeded_claims(vehicles, slot)) != 0;
  const bool join_in_sight = lane.next_join - vehicles.s[slot] <= kSightRange;
  const bool settled =
      (vehicles.lane_shift[slot] | vehicles.side_claim[slot] | vehicles.ending_side[slot]) == 0;
  const bool cruising = settled & (vehicles.room[slot] >= kSightRange) &
                        (vehicles.background[slot] != 0) &
                        ((in_sight & heeded) | (!in_sight & !join_in_sight));
  const float leader_speed = vehicles.lane_speed(leader),
              leader_braking = -vehicles.acceleration[leader];

  vehicles.free_speed[slot] =
      min(desired < kInfinity ? desired : limit, vehicles.curve_speed[slot]);
  vehicles.gap[slot] = in_sight ? gap : kInfinity;
  vehicles.leader_speed[slot] = leader_speed;
  vehicles.leader_braking[slot] = leader_braking;
  vehicles.acceleration_cap[slot] = kInfinity;
  vehicles.target_offset[slot] = 0;
  vehicles.flags[slot] = vehicles.tracks_lane(slot) & !cruising;
}

LANEWISE_VECTORISED void glance(World& world) {
  for_each_slot(world.vehicles.slots, [&](int slot) { glance(world, world.vehicles, slot); });
}

}  // namespace

void look_closely(World& world, int slot) {
  Vehicles& vehicles = world.vehicles;
  int& shift = vehicles.lane_shift[slot];
  vehicles.target_offset[slot] = 0;
  // If the target lane has ended, the nearest one on the way takes its place.
  for (; shift != 0; shift -= shift > 0 ? kLeft : kRight) {
    const Abreast target = world.map->shifted(vehicles.place(slot), shift);
    vehicles.target_offset[slot] = target.offset;
    if (target.place) break;
  }
  if (vehicles.control[slot] != Control::kDriver) return;

  const Corridor corridor(world, slot, heeded_claims(vehicles, slot));
  Neighbour leader = corridor.leader();
  if (shift != 0 && leader && clears(world, slot, shift > 0 ? kLeft : kRight, leader)) {
    leader = corridor.leader(1);
  }
  const Obstacle ahead = as_obstacle(vehicles, leader);
  vehicles.gap[slot] = ahead.gap;
  vehicles.leader_speed[slot] = ahead.speed;
  vehicles.leader_braking[slot] = ahead.braking;
  vehicles.acceleration_cap[slot] = acceleration_cap(world, slot);
}

std::span<const std::int32_t> perceive(World& world) {
  glance(world);
  const auto alert = world.vehicles.flagged_slots();
  for (int slot : alert) look_closely(world, slot);
  return alert;
}

}  // namespace lanewise
