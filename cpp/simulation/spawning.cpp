#include "simulation/spawning.hpp"

#include <algorithm>
#include <stdexcept>

#include "driving/perception.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr Body kCar;
constexpr float kWindowMargin = 15;  // m; keeps a new vehicle from leaving the window at once

Driver draw_driver(const DriverRanges& ranges, Random& random) {
  return {{random.within(ranges.desired_speed), random.within(ranges.time_headway),
           random.within(ranges.minimum_gap), random.within(ranges.max_acceleration),
           random.within(ranges.comfortable_braking)},
          {LanePolicy::kMobil, random.within(ranges.politeness), random.within(ranges.threshold),
           random.within(ranges.safe_braking), random.unit() < ranges.yielding_share}};
}

void spawn(World& world, int slot, std::int64_t id, Place place, float speed) {
  Vehicles& vehicles = world.vehicles;
  const auto [point, tangent] = world.map->pose(place);
  vehicles.add(slot, id, kCar, {point.x, point.y, angle_of(tangent), speed});
  vehicles.set_driver(slot, draw_driver(world.traffic->drivers, world.random));
  vehicles.background[slot] = 1;

  settle(world, slot, {place, 0, tangent});
}

// Fills slots from `first` on, and returns the next free one.
int spawn_platoon(World& world, const Platoon& platoon, bool holds_ego, int first) {
  const Traffic& traffic = *world.traffic;
  float* const starts = &world.vehicles.s[0];
  int end = first;
  // A random start keeps the platoons from standing in rows.
  const float slack = min(traffic.spacing.low - kCar.length, platoon.to - platoon.from);
  for (float s = platoon.from + slack * world.random.unit();
       s <= platoon.to && end - first < platoon.count; s += world.random.within(traffic.spacing)) {
    starts[end++] = s;
  }

  float shift = 0;
  if (holds_ego && platoon.ego_s) {
    const auto miss = [&](float s) { return std::abs(s - *platoon.ego_s); };
    const auto nearest = std::ranges::min_element(starts + first, starts + end, {}, miss);
    world.ego = static_cast<int>(nearest - starts);
    shift = *platoon.ego_s - *nearest;
  } else if (holds_ego) {
    world.ego = first + world.random.below(end - first);
  }

  for (int slot = end - 1; slot >= first;
       --slot) {  // from the front, so the leader's speed is known
    const Place place{platoon.lane, starts[slot] + shift};
    float speed = min(world.random.within(traffic.speed),
                      safe_speed({world.map->room(place) - kCar.length}, kSpawnReaction));
    if (slot + 1 < end) {
      const Obstacle leader{starts[slot + 1] - place.s - kCar.length,
                            world.vehicles.speed[slot + 1]};
      speed = min(speed, safe_speed(leader, kSpawnReaction));
    }
    spawn(world, slot, holds_ego && slot == world.ego ? 0 : world.next_id++, place, speed);
  }
  return end;
}

// A random one of the lanes that run abreast of `place`.
Place any_lane_at(World& world, Place place) {
  const auto lanes_towards = [&](int side) {
    int count = 0;
    while (count < kMostLanesSearched && world.map->shifted(place, side * (count + 1)).place)
      ++count;
    return count;
  };
  const int right = lanes_towards(kRight), left = lanes_towards(kLeft);
  return world.map->shifted(place, world.random.below(right + 1 + left) - right).place;
}

// Tries one lane, `distance` metres from the ego. If it has no room, the vehicle stays for now.
void try_respawn(World& world, int slot, float distance) {
  const Vehicles& vehicles = world.vehicles;
  const Place abreast = place_along(world, world.ego, vehicles.place(world.ego), distance);
  if (abreast.s < kCar.length || abreast.s > world.map->lane(abreast.lane).length) return;
  const Place place = any_lane_at(world, abreast);
  const Corridor corridor(world, slot, place, kAnyClaim);
  const Neighbour leader = corridor.leader(), follower = corridor.follower();
  if (min(leader.gap, follower.gap) < world.traffic->spacing.low - kCar.length) return;
  const float speed = min(world.random.within(world.traffic->speed),
                          safe_speed(as_obstacle(vehicles, leader), kSpawnReaction));
  if (follower &&
      vehicles.speed[follower.slot] > safe_speed({follower.gap, speed}, kSpawnReaction)) {
    return;
  }
  spawn(world, slot, world.next_id++, place, speed);
  world.order.refresh(vehicles);
}

// Flags background vehicles with 1 if they are ahead of the window, and -1 if behind it.
LANEWISE_VECTORISED void flag_strays(Vehicles& vehicles, Map::Pose ego, Window window) {
  const float front = square(window.ahead + kWindowMargin),
              back = square(window.behind + kWindowMargin);
  for_each_slot(vehicles.slots, [=, &vehicles](int slot) {
    const Vector apart = vehicles.position(slot) - ego.point;
    const float signed_square = std::copysign(dot(apart, apart), dot(apart, ego.tangent));
    vehicles.scratch[slot] =
        vehicles.background[slot] * ((signed_square > front) - (signed_square < -back));
  });
}

}  // namespace

World make_world(std::shared_ptr<const Map> map, std::shared_ptr<const Goal> goal,
                 std::shared_ptr<const Traffic> traffic, double time_limit, double substep) {
  std::int64_t capacity = 0;
  for (const Platoon& platoon : traffic->platoons) {
    if (platoon.lane < 0 || platoon.lane >= map->lane_count() || platoon.count < 1 ||
        !(platoon.from <= platoon.to && platoon.to <= map->lane(platoon.lane).length)) {
      throw std::invalid_argument("a platoon must hold a vehicle and lie on a lane");
    }
    capacity += platoon.count;
  }
  if (capacity > kMostVehicles) throw std::invalid_argument("a world holds at most 4,096 vehicles");
  if (std::ranges::none_of(traffic->platoons, &Platoon::may_hold_ego)) {
    throw std::invalid_argument("no platoon may hold the ego");
  }
  if (!(traffic->spacing.low > kCar.length)) throw std::invalid_argument("vehicles would overlap");
  World world(std::move(map), static_cast<int>(capacity));
  world.goal = std::move(goal);
  world.traffic = std::move(traffic);
  world.time_limit = time_limit;
  world.substep = substep;
  return world;
}

void reset(World& world, std::uint64_t seed) {
  world.order.clear();
  world.seed = seed;
  world.random = Random(seed);
  world.time = 0;
  world.next_id = 1;
  world.outcome = Outcome::kRunning;
  world.collisions.count = 0;

  const std::vector<Platoon>& platoons = world.traffic->platoons;
  const auto candidates = std::ranges::count_if(platoons, &Platoon::may_hold_ego);
  int until_ego = world.random.below(static_cast<int>(candidates));
  int filled = 0;
  for (const Platoon& platoon : platoons) {
    filled = spawn_platoon(world, platoon, platoon.may_hold_ego && until_ego-- == 0, filled);
  }
  for (int slot = filled; slot < world.vehicles.slots; ++slot) world.vehicles.remove(slot);
  world.vehicles.set_driver(world.ego, {});
  world.order.refresh(world.vehicles);
}

void recycle(World& world) {
  if (!world.traffic || !world.traffic->window) return;
  const Window window = *world.traffic->window;
  Vehicles& vehicles = world.vehicles;
  flag_strays(vehicles, world.map->pose(vehicles.place(world.ego)), window);
  for_each_flagged(vehicles.scratch, vehicles.slots, [&](int slot) {
    try_respawn(world, slot, vehicles.scratch[slot] > 0 ? -window.behind : window.ahead);
  });
}

}  // namespace lanewise
