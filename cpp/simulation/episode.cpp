#include "simulation/episode.hpp"

#include <algorithm>
#include <stdexcept>

#include "driving/perception.hpp"
#include "simulation/flow.hpp"
#include "simulation/replay.hpp"
#include "simulation/spawning.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

bool lies_on(const Map& map, int lane, float from, float to) {
  return lane >= 0 && lane < map.lane_count() && from <= to && to <= map.lane(lane).length;
}

// Each of these fills slots from `first` on, and returns the next free one.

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

  // From the front, so that the leader's speed is known.
  for (int slot = end - 1; slot >= first; --slot) {
    const Place place{platoon.lane, starts[slot] + shift};
    float speed = min(world.random.within(platoon.speed.value_or(traffic.speed)),
                      spawn_speed_limit(*world.map, place));
    if (slot + 1 < end) {
      const Obstacle leader{starts[slot + 1] - place.s - kCar.length,
                            world.vehicles.speed[slot + 1]};
      speed = min(speed, safe_speed(leader, kSpawnReaction));
    }
    const std::int64_t id = holds_ego && slot == world.ego ? 0 : world.next_id++;
    spawn_car(world, slot, id, place, speed,
              platoon.routes.empty() ? kNone : world.random.among(platoon.routes));
  }
  return end;
}

int spawn_parking(World& world, const Parking& parking, int first) {
  Random& random = world.random;
  for (float s = parking.from + parking.spacing.low * random.unit(); s <= parking.to;
       s += random.within(parking.spacing)) {
    const float side = random.below(2) ? kLeft : kRight,
                offset = side * random.within(parking.offset);
    const auto [point, tangent] = world.map->pose({parking.lane, s}, offset);
    world.vehicles.add(first, world.next_id++, kCar, {point.x, point.y, angle_of(tangent), 0});
    world.vehicles.set_command(first, {Control::kParked});
    settle(world, first++, {{parking.lane, s}, offset, tangent});
  }
  return first;
}

// Returns the first free slot.
int spawn_fixed(World& world, const Trip& trip) {
  const Traffic& traffic = *world.traffic;
  int filled = 0;
  world.ego = 0;
  if (trip.ego) spawn_placed(world, filled++, *trip.ego);
  if (!trip.starts.empty()) ++filled;
  for (const Placed& placed : traffic.placed) spawn_placed(world, filled++, placed);
  for (int slot = 0; slot < filled; ++slot) {
    if (world.vehicles.present(slot))
      world.next_id = max(world.next_id, world.vehicles.id[slot] + 1);
  }
  for (const Parking& parking : traffic.parking) filled = spawn_parking(world, parking, filled);
  return filled;
}

// At one of the trip's starts that the vehicles placed so far leave free.
void spawn_ego(World& world, const Trip& trip) {
  const int count = static_cast<int>(trip.starts.size()), first = world.random.below(count);
  const std::int64_t next_id = std::exchange(world.next_id, 0);
  for (int k = 0; k < count && !world.vehicles.present(world.ego); ++k) {
    const Place start = trip.starts[(first + k) % count];
    try_spawn(world, world.ego, start, usual_speeds(world, start), kCar.length);
  }
  if (!world.vehicles.present(world.ego)) spawn_car(world, world.ego, 0, trip.starts[first], 0);
  world.next_id = next_id;
}

}  // namespace

World make_world(std::shared_ptr<const Map> map, std::shared_ptr<const Traffic> traffic,
                 double substep) {
  const bool platoon_holds_ego = std::ranges::any_of(traffic->platoons, &Platoon::may_hold_ego);
  require(!traffic->trips.empty(), "a scenario needs a trip");
  for (const Trip& trip : traffic->trips) {
    require(platoon_holds_ego + trip.ego.has_value() + !trip.starts.empty() == 1,
            "the ego needs one start");
  }
  require(traffic->spacing.low > kCar.length, "vehicles would overlap");

  std::int64_t capacity = !platoon_holds_ego + std::ssize(traffic->placed) + traffic->scatter.count;
  for (const Platoon& platoon : traffic->platoons) {
    require(platoon.count > 0 && lies_on(*map, platoon.lane, platoon.from, platoon.to),
            "a platoon must hold a vehicle and lie on a lane");
    capacity += platoon.count;
  }
  for (const auto& [lane, from, to, spacing, offset] : traffic->parking) {
    require(spacing.low > kCar.length && lies_on(*map, lane, from, to),
            "parked cars must fit along a lane");
    capacity += 1 + static_cast<std::int64_t>((to - from) / spacing.low);
  }
  capacity += slots_needed(traffic->recording);
  require(capacity <= kMostVehicles, "a world holds at most 4,096 vehicles");

  World world(std::move(map), static_cast<int>(capacity));
  if (!traffic->recording.vehicles.empty()) world.playbacks.resize(world.vehicles.slots);
  world.traffic = std::move(traffic);
  world.substep = substep;
  return world;
}

void reset(World& world, std::uint64_t seed) {
  const Traffic& traffic = *world.traffic;
  Vehicles& vehicles = world.vehicles;
  world.order.clear();
  for (int slot = 0; slot < vehicles.slots; ++slot) vehicles.remove(slot);
  world.seed = seed;
  world.random = Random(seed);
  world.time = 0;
  world.next_id = 1;
  world.outcome = Outcome::kRunning;
  world.collisions.count = 0;
  world.pending = {};

  const int trips = static_cast<int>(traffic.trips.size());
  world.trip = trips > 1 ? world.random.below(trips) : 0;
  const Trip& trip = traffic.trips[world.trip];
  if (world.goal != trip.goal) world.goal = trip.goal;
  world.time_limit = trip.time_limit;

  int filled = spawn_fixed(world, trip);
  const auto candidates = std::ranges::count_if(traffic.platoons, &Platoon::may_hold_ego);
  int until_ego = candidates > 0 ? world.random.below(static_cast<int>(candidates)) : 0;
  for (const Platoon& platoon : traffic.platoons) {
    filled = spawn_platoon(world, platoon, platoon.may_hold_ego && until_ego-- == 0, filled);
  }
  if (!trip.starts.empty()) {
    world.order.refresh(vehicles);
    spawn_ego(world, trip);
  }
  vehicles.set_driver(world.ego, {});
  vehicles.route[world.ego] = kNone;
  start_replay(world);
  world.order.refresh(vehicles);
  scatter(world);
}

}  // namespace lanewise
