#include "simulation/episode.hpp"

#include <algorithm>
#include <stdexcept>

#include "driving/perception.hpp"
#include "scripting/playing.hpp"
#include "simulation/flow.hpp"
#include "simulation/handover.hpp"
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

int spawn_platoon(World& world, const Platoon& platoon, bool holds_ego, int first,
                  const Draws& draws) {
  const Traffic& traffic = world.traffic();
  float* const starts = &world.users.s[0];
  int end = first;
  // A random start keeps the platoons from standing in rows.
  const Range spacing = traffic.spacing_in(platoon);
  const float slack = min(spacing.low - kDefaultCar.length, platoon.to - platoon.from);
  for (float s = platoon.from + slack * draws.unit(kStart);
       s <= platoon.to && end - first < platoon.count; ++end) {
    starts[end] = s;
    s += draws.of(end - first).within(spacing, kSpacing);
  }

  float shift = 0;
  if (holds_ego && platoon.ego_s) {
    const auto miss = [&](float s) { return std::abs(s - *platoon.ego_s); };
    const auto nearest = std::ranges::min_element(starts + first, starts + end, {}, miss);
    world.ego = static_cast<int>(nearest - starts);
    shift = *platoon.ego_s - *nearest;
  } else if (holds_ego) {
    world.ego = first + draws.below(end - first, kEgo);
  }

  // From the front, so that the leader's speed is known.
  for (int slot = end - 1; slot >= first; --slot) {
    const Place place{platoon.lane, starts[slot] + shift};
    const Draws own = draws.of(slot - first);
    const VehicleClass* sort = draw_class(world, platoon.mix);
    if (holds_ego && slot == world.ego) sort = nullptr;
    const bool leads_ego = holds_ego && slot == world.ego + 1 && platoon.ego_leader != kNone;
    if (leads_ego) sort = &traffic.classes[platoon.ego_leader];
    const Body& body = sort ? sort->type.body : kDefaultCar;
    float speed = min(own.within(platoon.speed.value_or(traffic.speed), kSpeed),
                      spawn_speed_limit(*world.map, place, body));
    if (slot + 1 < end) {
      const Obstacle leader{starts[slot + 1] - place.s - (body.nose() + world.users.tail[slot + 1]),
                            world.users.speed[slot + 1]};
      speed = min(speed, safe_speed(leader, kSpawnReaction));
    }
    const std::int64_t id = holds_ego && slot == world.ego ? 0 : world.next_id++;
    const int route = platoon.routes.empty() ? kNone
                      : leads_ego            ? platoon.routes.front()
                                             : world.random.among(platoon.routes);
    spawn_car(world, slot, id, place, speed, route, own, sort);
  }
  return end;
}

int spawn_parking(World& world, const Parking& parking, int first, const Draws& draws) {
  float s = parking.from + parking.spacing.low * draws.unit(kStart);
  for (int member = 0; s <= parking.to; ++member) {
    const float side = world.random.below(2) ? kLeft : kRight,
                offset = side * draws.of(member).within(parking.offset, kOffset);
    const auto [point, tangent] = world.map->pose({parking.lane, s}, offset);
    world.users.add(first, world.next_id++, {}, {point.x, point.y, angle_of(tangent), 0});
    world.users.mission[first].goal = world.trip_goal();
    world.users.set_command(first, {Control::kParked});
    put_in_lane(world, first++, {{parking.lane, s}, offset, tangent});
    s += draws.of(member).within(parking.spacing, kSpacing);
  }
  return first;
}

// Returns the first free slot.
int spawn_fixed(World& world, const Trip& trip) {
  const Traffic& traffic = world.traffic();
  int filled = 0;
  world.ego = 0;
  if (trip.ego) spawn_placed(world, filled++, *trip.ego);
  if (!trip.starts.empty()) ++filled;
  for (const Placed& placed : traffic.placed) spawn_placed(world, filled++, placed);
  for (int slot = 0; slot < filled; ++slot) {
    if (world.users.present(slot)) world.next_id = max(world.next_id, world.users.id[slot] + 1);
  }
  int group = static_cast<int>(traffic.platoons.size());
  for (const Parking& parking : traffic.parking) {
    filled = spawn_parking(world, parking, filled, Draws(world, group++));
  }
  return filled;
}

// The highest speed at `place` that leaves time for the lane changes to a goal.
float speed_for_changes(const Goal* goal, Place place) {
  const int changes = goal ? std::abs(goal->lane_changes(place.lane)) : 0;
  if (changes == 0) return kInfinity;
  return speed_before(0, goal->last_chance(place) - kChangingRoom * static_cast<float>(changes));
}

// At one of the trip's starts that the vehicles placed so far leave free.
void spawn_ego(World& world, const Trip& trip) {
  const int count = static_cast<int>(trip.starts.size()), first = world.random.below(count);
  const std::int64_t next_id = std::exchange(world.next_id, 0);
  for (int k = 0; k < count && !world.users.present(world.ego); ++k) {
    const Place start = trip.starts[(first + k) % count];
    const auto [low, high] = usual_speeds(world, start);
    const float most = speed_for_changes(trip.goal.get(), start);
    try_spawn(world, world.ego, start, {min(low, most), min(high, most)}, kDefaultCar.length);
  }
  if (!world.users.present(world.ego))
    spawn_car(world, world.ego, 0, trip.starts[first], 0, kNone, Draws(world));
  world.next_id = next_id;
}

// Scattered cars stand where the seed puts them, and only their drivers can be pinned.
void pin_scattered_drivers(World& world) {
  const Traffic& traffic = world.traffic();
  const Draws draws(world, static_cast<int>(traffic.platoons.size() + traffic.parking.size()));
  for (int slot = 0, member = 0; slot < world.users.slots; ++slot) {
    if (world.users.is_background(slot) && world.users.kind[slot] == Kind::kCar)
      draw_driver(world, slot, traffic.drivers, draws.of(member++));
  }
}

int most_parked(const Parking& parking) {
  return 1 + static_cast<int>(min((parking.to - parking.from) / parking.spacing.low, 1e6f));
}

}  // namespace

int capacity_of(const Scene& scene) {
  const Traffic& traffic = *scene.traffic;
  const bool platoon_holds_ego = std::ranges::any_of(traffic.platoons, &Platoon::may_hold_ego);
  require(!traffic.trips.empty(), "a scenario needs a trip");
  for (const Trip& trip : traffic.trips) {
    require(platoon_holds_ego + trip.ego.has_value() + !trip.starts.empty() == 1,
            "the ego needs one start");
  }
  require(traffic.spacing.low > kDefaultCar.length, "vehicles would overlap");

  require(!traffic.script || !platoon_holds_ego, "a script needs the ego in the first slot");

  std::int64_t capacity = !platoon_holds_ego + std::ssize(traffic.placed) + traffic.scatter.count;
  for (const Platoon& platoon : traffic.platoons) {
    require(platoon.count > 0 && lies_on(*scene.map, platoon.lane, platoon.from, platoon.to),
            "a platoon must hold a vehicle and lie on a lane");
    require(platoon.mix.size() <= traffic.classes.size() &&
                platoon.ego_leader < std::ssize(traffic.classes),
            "there is no such class");
    const Body& longest = platoon.mix.empty() ? kDefaultCar : kLargestVehicle;
    require(traffic.spacing_in(platoon).low > longest.length, "vehicles would overlap");
    capacity += platoon.count;
  }
  for (const Parking& parking : traffic.parking) {
    require(parking.spacing.low > kDefaultCar.length &&
                lies_on(*scene.map, parking.lane, parking.from, parking.to),
            "parked cars must fit along a lane");
    capacity += most_parked(parking);
  }
  require(traffic.scatter.mix.size() <= traffic.classes.size(), "there is no such class");
  require(traffic.people.count == 0 || !scene.map->crosswalks().empty() ||
              !traffic.people.other_places.empty(),
          "people need a place to cross");
  capacity += traffic.people.count;
  capacity += slots_needed(traffic.recording, scene.has_reactive_recording());
  require(capacity <= kMostRoadUsers, "a world holds at most 4,096 vehicles");

  return static_cast<int>(capacity);
}

World make_world(std::shared_ptr<const Scene> scene) {
  const Traffic& traffic = *scene->traffic;
  const auto is_person = [](const auto& each) { return each.type.kind == Kind::kPedestrian; };
  World world(scene->map, capacity_of(*scene),
              traffic.people.count > 0 || std::ranges::any_of(traffic.placed, is_person) ||
                  std::ranges::any_of(traffic.recording.vehicles, is_person));
  const int slots = world.users.slots;
  world.substep = scene->substep;
  world.imperfections = scene->imperfections;
  world.has_classic_rules = traffic.has_classic_rules;
  world.has_incidents = traffic.incidents.any();
  world.slow_side_bias = traffic.slow_side_bias;
  if (traffic.people.count > 0) world.walks.resize(slots);
  if (world.imperfections.affect_actions()) world.pending.resize(slots);
  if (!traffic.recording.vehicles.empty()) world.playbacks.resize(slots);
  AgentState& agents = world.agents;
  for (const TrafficAgent& agent : scene->agents) {
    agents.memory_size = max<std::size_t>(agents.memory_size, agent.memory_size);
  }
  agents.memories.resize(slots * agents.memory_size);
  agents.next_decisions.resize(scene->agents.size());
  world.scene = std::move(scene);
  return world;
}

void reset(World& world, std::uint64_t seed) {
  const Traffic& traffic = world.traffic();
  RoadUsers& users = world.users;
  world.order.clear();
  users.clear();
  const std::optional<Pinning>& pinning = world.scene->pinning;
  world.seed = pinning ? pinning->seed : seed;
  world.random = Random(world.seed);
  world.time = 0;
  world.next_id = 1;
  world.collisions.count = 0;
  world.has_careful_drivers = false;
  world.lapses.clear();
  std::ranges::fill(world.walks, Walk{});
  std::ranges::fill(world.agents.next_decisions, 0);

  const int trips = static_cast<int>(traffic.trips.size());
  world.trip = trips > 1 ? world.random.below(trips) : 0;
  const Trip& trip = traffic.trips[world.trip];
  world.light_clock = trip.recording_start;

  int filled = spawn_fixed(world, trip);
  const auto candidates = std::ranges::count_if(traffic.platoons, &Platoon::may_hold_ego);
  int until_ego = candidates > 0 ? world.random.below(static_cast<int>(candidates)) : 0;
  for (int group = 0; const Platoon& platoon : traffic.platoons) {
    const bool holds_ego = platoon.may_hold_ego && until_ego-- == 0;
    filled = spawn_platoon(world, platoon, holds_ego, filled, Draws(world, group++));
  }
  if (!trip.starts.empty()) {
    world.order.refresh(users);
    spawn_ego(world, trip);
  }
  const bool is_ego_scripted = users.control[world.ego] == Control::kScripted;
  users.set_driver(world.ego, {});
  if (is_ego_scripted) users.set_command(world.ego, {Control::kScripted});
  make_player(world, world.ego, {trip.goal.get(), trip.time_limit});
  if (traffic.script) script::begin(world);
  start_replay(world);
  world.order.refresh(users);
  scatter(world);
  if (pinning && traffic.scatter.count > 0) pin_scattered_drivers(world);
}

std::vector<TraitCounts> pinnable(const Traffic& traffic) {
  std::vector<TraitCounts> groups;
  const auto add_drivers = [&](int count) -> TraitCounts& {
    TraitCounts& group = groups.emplace_back();
    std::fill(group.begin() + kDesiredSpeed, group.end(), count);
    return group;
  };
  for (const Platoon& platoon : traffic.platoons) {
    const bool is_ego_alone = platoon.may_hold_ego && platoon.from == platoon.to;
    TraitCounts& group = add_drivers(is_ego_alone ? 0 : platoon.count);
    group[kStart] = !is_ego_alone;
    group[kEgo] = platoon.may_hold_ego && !platoon.ego_s && !is_ego_alone;
    group[kSpacing] = platoon.count - 1;
    group[kSpeed] = platoon.count;
  }
  for (const Parking& parking : traffic.parking) {
    TraitCounts& group = add_drivers(0);
    group[kStart] = 1;
    group[kSpacing] = group[kOffset] = most_parked(parking);
  }
  if (traffic.scatter.count > 0) add_drivers(traffic.scatter.count);
  return groups;
}

}  // namespace lanewise
