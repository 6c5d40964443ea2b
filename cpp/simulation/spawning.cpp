#include "simulation/spawning.hpp"

#include "driving/junctions.hpp"
#include "driving/passing.hpp"
#include "driving/perception.hpp"
#include "simulation/handover.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

Mission through_traffic(const World& world, int route) {
  return {.goal = world.traffic().route(route), .is_through_traffic = true};
}

// Metres from `place` to the next stop line or crosswalk on any way ahead, and `horizon` at most.
float distance_to_marking(const Map& map, Place place, float horizon, int lanes_left = 8) {
  if (map.stop_lines().empty() && map.crosswalks().empty()) return horizon;
  const Lane& lane = map.lane(place.lane);
  for (int index : lane.stop_lines) {
    if (const float s = map.stop_lines()[index].s; s >= place.s)
      horizon = min(horizon, s - place.s);
  }
  for (const CrosswalkPassage& each : lane.crosswalks) {
    if (each.to >= place.s) horizon = clamp(each.from - place.s, 0.0f, horizon);
  }
  for (int next : lane.successors) {
    if (lane.length - place.s < horizon && lanes_left > 0)
      horizon = distance_to_marking(map, {next, place.s - lane.length}, horizon, lanes_left - 1);
  }
  return horizon;
}

// Whether a vehicle other than a car belongs at a place where a car may appear.
bool suits(const Map& map, Place place, const RoadUserType& type) {
  constexpr float kFastestCycledRoad = 17;  // m/s
  const Lane& lane = map.lane(place.lane);
  if (type.kind == Kind::kBicycle) {
    return lane.speed_limit < kFastestCycledRoad && map.room(place) == kInfinity &&
           !map.shifted(place, map.driving_side()).place;
  }
  const Body& body = type.body;
  if (body.length <= kDefaultCar.length) return true;
  const auto [point, tangent] = map.pose(place);
  const Place tail{place.lane, place.s - body.rear_overhang};
  return lane.admits_heavy && std::abs(map.station(place).curvature) < 0.01f &&
         map.distance_to_conflict(tail, body.length + 2) >= body.length + 2 &&
         distance_to_marking(map, tail, body.length + 2) >= body.length + 2 &&
         (tail.s < 0 ? lane.predecessors.empty() : !map.edges().touch(body.box(point, tangent)));
}

// Whether someone nearby counts on the lanes staying as empty as they are.
bool is_counted_on(const World& world, Vector point) {
  constexpr float kNearPerson = 90, kNearPasser = 200;  // m
  if (world.has_classic_rules) return false;
  const RoadUsers& users = world.users;
  for (int slot = 0; slot < users.slots; ++slot) {
    const float reach = !users.present(slot)                                          ? 0
                        : is_passing(world, slot) || is_over_centre_line(world, slot) ? kNearPasser
                        : users.kind[slot] == Kind::kPedestrian && users.speed[slot] > 0
                            ? kNearPerson
                            : 0;
    if (reach > 0 && norm(users.position(slot) - point) < reach) return true;
  }
  return false;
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
          distance_to_marking(map, {lane, here.s - 1}, 2 * kMargin + 1) > 2 * kMargin &&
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
  world.set_driver(slot, placed.driver);
  users.set_command(slot, placed.command);
  world.junctions.forget(slot);
  put_in_lane(world, slot, world.map->locate(users.position(slot), users.direction(slot)));
  // One who walks, or faces across the lane, has no lane to keep.
  const bool crosses = placed.type.kind == Kind::kPedestrian || users.cos_error[slot] < 0.5f;
  if (crosses && slot != world.ego && placed.command.control == Control::kTracking) {
    users.control[slot] = Control::kCoasting;
  }
}

const VehicleClass* draw_class(World& world, const Mix& mix) {
  if (mix.empty()) return nullptr;
  float draw = world.random.unit();
  for (std::size_t k = 0; k < mix.size(); ++k) {
    if ((draw -= mix[k]) < 0) return &world.traffic().classes[k];
  }
  return nullptr;
}

void draw_driver(World& world, int slot, const DriverRanges& ranges, const Draws& draws) {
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
               const Draws& draws, const VehicleClass* sort) {
  RoadUsers& users = world.users;
  const auto [point, tangent] = world.map->pose(place);
  RoadUserType type = sort ? sort->type : RoadUserType{};
  if (sort) type.limits.top_speed = world.random.within(sort->top_speed);
  users.add(slot, id, type,
            {point.x, point.y, angle_of(tangent), min(speed, type.limits.top_speed)});
  draw_driver(world, slot, sort ? sort->drivers : world.traffic().drivers, draws);
  users.set_controller(slot, Controller::kBackground, through_traffic(world, route));
  world.junctions.forget(slot);
  put_in_lane(world, slot, {place, 0, tangent});
  if (world.has_traffic_agents() && type.kind == Kind::kCar) draw_agent(world, slot);
}

float spawn_speed_limit(const Map& map, Place place, const Body& body) {
  float room = map.room(place) - body.length;
  if (map.is_network()) {
    const float longer = max(body.nose() - kDefaultCar.nose(), 0.0f);
    room = min(room, 0.6f * (map.distance_to_conflict(place, kSightRange, false) - longer));
    // At a line, even a careful driver has to be able to stop.
    if (const float marking = distance_to_marking(map, place, kSightRange); marking < kSightRange)
      room = min(room, 0.35f * (marking - body.length));
  }
  return min(safe_speed({room}, kSpawnReaction), map.cautious_speed(place));
}

bool try_spawn(World& world, int slot, Place place, Range speed, float least_gap, int route,
               const VehicleClass* sort) {
  RoadUsers& users = world.users;
  const RoadUserType type = sort ? sort->type : RoadUserType{};
  if ((sort && !suits(*world.map, place, type)) ||
      is_counted_on(world, world.map->station(place).point))
    return false;
  if (sort) speed = {min(speed.low, sort->top_speed.low), min(speed.high, sort->top_speed.low)};
  if (!users.present(slot)) {
    // The look ahead has to take the new car's own way.
    users.add(slot, world.next_id, type, {});
    users.remove(slot);
    users.mission[slot] = through_traffic(world, route);
  }
  const Corridor corridor(world, slot, place, kAnyClaim);
  const Neighbour leader = corridor.leader(), follower = corridor.follower();
  if (min(leader.gap, follower.gap) < least_gap) return false;
  // It needs room to pull out from behind what stands there.
  if (!world.has_classic_rules && leader && users.control[leader.slot] == Control::kParked &&
      leader.gap < 6 * type.body.nose()) {
    return false;
  }

  const float reaction = kSpawnReaction + (world.is_network() ? kRightOfWayPeriod : 0);
  const float chosen =
      min(min(world.random.within(speed), spawn_speed_limit(*world.map, place, type.body)),
          safe_speed(as_obstacle(users, leader), reaction));
  if (follower && users.speed[follower.slot] > safe_speed({follower.gap, chosen}, reaction)) {
    return false;
  }
  spawn_car(world, slot, world.next_id++, place, chosen, route, Draws(world), sort);
  return true;
}

}  // namespace lanewise
