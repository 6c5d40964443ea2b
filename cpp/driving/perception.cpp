#include "driving/perception.hpp"

#include "driving/lane_choice.hpp"

namespace lanewise {

namespace {

// Whether a vehicle that is pulling out to `side` already has its nose clear of its old leader.
bool clears(const World& world, int slot, int side, Neighbour leader) {
  constexpr float kClearance = 0.4f;  // m
  const Vehicles& vehicles = world.vehicles;
  if (world.order.entries()[leader.rank].is_side || vehicles.side_claim[leader.slot]) return false;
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
float acceleration_cap(const World& world, int slot, const Station& station) {
  const Vehicles& vehicles = world.vehicles;
  const Following driver = vehicles.following(slot);
  const Place place = vehicles.place[slot];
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
  if (station.room < kInfinity) mind(dead_end(world, slot, place));
  if (vehicles.side_claim[slot] & kBody) {
    const Neighbour leader = leader_at(vehicles.side_place[slot], kBody);
    if (leader && !clears(world, slot, -vehicles.side[slot], leader)) {
      mind(as_obstacle(vehicles, leader));
    }
  }
  if (station.ending_side != 0 && vehicles.lane_changing[slot].yields) {
    const Place ending = world.map->beside(place, station.ending_side).place;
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

}  // namespace

void perceive(World& world) {
  const Map& map = *world.map;
  Vehicles& vehicles = world.vehicles;
  for (int slot = 0; slot < vehicles.slots; ++slot) {
    if (!vehicles.tracks_lane(slot)) continue;
    const Place place = vehicles.place[slot];
    int& shift = vehicles.lane_shift[slot];
    vehicles.target_offset[slot] = 0;
    // If the target lane has ended, the nearest one on the way takes its place.
    for (; shift != 0; shift -= shift > 0 ? kLeft : kRight) {
      const Abreast target = map.shifted(place, shift);
      vehicles.target_offset[slot] = target.offset;
      if (target.place) break;
    }
    if (vehicles.control[slot] != Control::kDriver) continue;

    const Station& station = map.station(place);
    const float desired = vehicles.desired_speed[slot];
    vehicles.free_speed[slot] =
        min(desired < kInfinity ? desired : map.lane(place.lane).speed_limit, station.curve_speed);

    // Only courteous drivers react to a car that is merely heading for their lane.
    const LaneChanging& manner = vehicles.lane_changing[slot];
    const Corridor corridor(world, slot, manner.yields ? kAnyClaim : kBody | kSignal);
    Neighbour leader = corridor.leader();
    if (shift != 0 && leader && clears(world, slot, shift > 0 ? kLeft : kRight, leader)) {
      leader = corridor.leader(1);
    }
    const Obstacle ahead = as_obstacle(vehicles, leader);
    vehicles.gap[slot] = ahead.gap;
    vehicles.leader_speed[slot] = ahead.speed;
    vehicles.leader_braking[slot] = ahead.braking;

    const bool cruising = (shift | vehicles.side_claim[slot] | station.ending_side) == 0 &&
                          station.room == kInfinity && manner.policy != LanePolicy::kGapMerge;
    vehicles.acceleration_cap[slot] = cruising ? kInfinity : acceleration_cap(world, slot, station);
  }
}

}  // namespace lanewise
