#include "simulation/spawning.hpp"

#include "driving/junctions.hpp"
#include "driving/perception.hpp"
#include "simulation/handover.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

Mission through_traffic(const World& world, int route) {
  return {.goal = world.traffic().route(route), .is_through_traffic = true};
}

}  // namespace

std::vector<Place> free_places(const Map& map) {
  constexpr float kLeastRoom = 30, kMargin = 3;  // m
  std::vector<Place> places;
  for (int lane = 0; lane < map.lane_count(); ++lane) {
    for (const Station& here : map.stations(lane)) {
      const Place place{lane, here.s};
      if (here.s > 0 && here.room > kLeastRoom && !(here.flags & kExit) &&
          map.distance_to_conflict({lane, here.s - 1}, kMargin) >= kMargin &&
          !(here.flags & kTight) && !map.edges().touch(kDefaultCar.box(here.point, here.tangent)) &&
          !map.edges().touch(kDefaultCar.box(here.point - 0.5f * here.tangent, here.tangent))) {
        places.push_back(place);
      }
    }
  }
  return places;
}

int free_slot(const World& world) {
  for (int slot = 0; slot < world.users.slots; ++slot) {
    if (!world.users.present(slot)) return slot;
  }
  return kNone;
}

void spawn_placed(World& world, int slot, const Placed& placed) {
  RoadUsers& users = world.users;
  users.add(slot, placed.id, placed.type, placed.start);
  users.mission[slot].goal = world.trip_goal();
  users.set_driver(slot, placed.driver);
  users.set_command(slot, placed.command);
  world.junctions.forget(slot);
  put_in_lane(world, slot, world.map->locate(users.position(slot), users.direction(slot)));
}

void draw_driver(World& world, int slot, const Draws& draws) {
  const DriverRanges& ranges = world.traffic().drivers;
  const float pace = draws.within(ranges.desired_speed.value_or(ranges.limit_share), kDesiredSpeed);
  const Following following{ranges.desired_speed ? pace : kInfinity,
                            draws.within(ranges.time_headway, kTimeHeadway),
                            draws.within(ranges.minimum_gap, kMinimumGap),
                            draws.within(ranges.max_acceleration, kDriversAcceleration),
                            draws.within(ranges.comfortable_braking, kComfortableBraking),
                            ranges.desired_speed ? 1 : pace};
  const LaneChanging lane_changing{LanePolicy::kMobil, draws.within(ranges.politeness, kPoliteness),
                                   draws.within(ranges.threshold, kThreshold),
                                   draws.within(ranges.safe_braking, kSafeBraking),
                                   draws.unit(kUnyielding) < ranges.yielding_share};
  world.users.set_driver(slot, {following, lane_changing});
}

void spawn_car(World& world, int slot, std::int64_t id, Place place, float speed, int route,
               const Draws& draws) {
  RoadUsers& users = world.users;
  const auto [point, tangent] = world.map->pose(place);
  users.add(slot, id, {}, {point.x, point.y, angle_of(tangent), speed});
  draw_driver(world, slot, draws);
  users.set_controller(slot, Controller::kBackground, through_traffic(world, route));
  world.junctions.forget(slot);
  put_in_lane(world, slot, {place, 0, tangent});
  if (world.has_traffic_agents()) draw_agent(world, slot);
}

float spawn_speed_limit(const Map& map, Place place) {
  float room = map.room(place) - kDefaultCar.length;
  if (map.is_network())
    room = min(room, 0.6f * map.distance_to_conflict(place, kSightRange, false));
  return min(safe_speed({room}, kSpawnReaction), map.cautious_speed(place));
}

bool try_spawn(World& world, int slot, Place place, Range speed, float least_gap, int route) {
  RoadUsers& users = world.users;
  if (!users.present(slot)) {
    // The look ahead has to take the new car's own way.
    users.add(slot, world.next_id, {}, {});
    users.remove(slot);
    users.mission[slot] = through_traffic(world, route);
  }
  const Corridor corridor(world, slot, place, kAnyClaim);
  const Neighbour leader = corridor.leader(), follower = corridor.follower();
  if (min(leader.gap, follower.gap) < least_gap) return false;

  const float reaction = kSpawnReaction + (world.map->is_network() ? kRightOfWayPeriod : 0);
  const float chosen = min(min(world.random.within(speed), spawn_speed_limit(*world.map, place)),
                           safe_speed(as_obstacle(users, leader), reaction));
  if (follower && users.speed[follower.slot] > safe_speed({follower.gap, chosen}, reaction)) {
    return false;
  }
  spawn_car(world, slot, world.next_id++, place, chosen, route, Draws(world));
  return true;
}

}  // namespace lanewise
