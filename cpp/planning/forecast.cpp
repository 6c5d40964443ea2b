#include "planning/forecast.hpp"

#include <algorithm>

#include "simulation/step.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr std::size_t kMostPredicted = 64;  // as many as a set has bits
constexpr std::size_t kMostBranches = 4;
constexpr float kVerge = 6;  // m beside the road in which vehicles still count

// The slots of the vehicles that are nearest to the ego, or rather to a point ahead of it.
std::vector<int> nearest_others(const World& world) {
  constexpr float kLead = 2;  // s
  const RoadUsers& users = world.users;
  const Vector focus = users.position(world.ego) + kLead * users.velocity(world.ego);
  std::vector<int> slots;
  for (int slot = 0; slot < users.slots; ++slot) {
    if (slot != world.ego && users.present(slot)) slots.push_back(slot);
  }
  std::ranges::stable_sort(slots, {}, [&](int slot) { return norm(users.position(slot) - focus); });
  slots.resize(min(slots.size(), kMostPredicted));
  return slots;
}

bool blocks_junction(const World& world) {
  constexpr float kSlow = 3;  // m/s
  return world.users.speed[world.ego] < kSlow &&
         world.map->distance_to_conflict(world.users.place(world.ego), 1, false) == 0;
}

// Whether the ego is coming to conflicts, and goes first at all of them.
bool has_right_of_way(const World& world) {
  constexpr float kHorizon = 40;  // m
  bool has_any = false;
  Place place = world.users.place(world.ego);
  for (int searched = 0; place && -place.s < kHorizon && searched < kMostLanesSearched;
       ++searched) {
    const Lane& lane = world.map->lane(place.lane);
    for (const Conflict& conflict : lane.conflicts) {
      const bool is_near = conflict.to >= place.s && conflict.from < place.s + kHorizon;
      if (!is_near || conflict.kind == ConflictKind::kFork) continue;
      if (!conflict.goes_first) return false;
      has_any = true;
    }
    place = {world.successor(world.ego, place.lane), place.s - lane.length};
  }
  return has_any;
}

// The others are counted on to give way only if the ego goes first, or stands in their way already.
// Then it stays in their world, driving on or standing.
World world_of_others(World world, std::span<const int> slots) {
  const bool drives_on = has_right_of_way(world);
  const int heeded = drives_on || blocks_junction(world) ? world.ego : kNone;
  if (drives_on) {
    world.users.set_driver(world.ego, {});
  } else {
    world.users.set_command(world.ego, {Control::kTracking, -kMaxBraking});
  }
  for (int slot = 0; slot < world.users.slots; ++slot) {
    if (slot != heeded && std::ranges::count(slots, slot) == 0) world.users.remove(slot);
  }
  world.order.refresh(world.users);
  world.substep = kPlanningStep;
  world.users.is_judged[world.ego] = 0;
  return world;
}

// The lane at whose end a driver's way next forks, with the driver's `s` measured on it.
Place next_fork(const World& world, int slot) {
  Place place = world.users.place(slot);
  for (int searched = 0; place && -place.s < kSightRange && searched < kMostLanesSearched;
       ++searched) {
    const Lane& lane = world.map->lane(place.lane);
    if (lane.forks) return place;
    place = {lane.sole_successor, place.s - lane.length};
  }
  return {};
}

// Has a driver take a branch of its next fork: the straightest for `rank` 0, and so on. False if
// there is none such, or if it is a turning that is far off or that the driver is too fast for.
bool send_down_branch(World& world, int slot, std::size_t rank) {
  constexpr float kNotice = 3, kOverspeed = 1.2f;  // s, and times the speed that suits the turning
  RoadUsers& users = world.users;
  const Map& map = *world.map;
  const Place fork = next_fork(world, slot);
  if (users.control[slot] != Control::kDriver || !fork) return false;
  std::vector<int> branches = map.lane(fork.lane).ways_on;
  if (rank >= branches.size()) return false;
  std::ranges::stable_sort(branches, std::greater(),
                           [&](int lane) { return map.lane(lane).start_speed; });

  const float distance = map.lane(fork.lane).length - fork.s, speed = users.speed[slot];
  const float suitable = speed_before(map.lane(branches[rank]).start_speed, distance);
  if (rank > 0 && (distance > kNotice * speed || speed > kOverspeed * suitable)) return false;
  // Background traffic picks its branches by a hash of its id, so a few tries find one that fits.
  users.set_controller(slot, Controller::kBackground, {.is_through_traffic = true});
  users.id[slot] = 0;
  while (world.successor(slot, fork.lane) != branches[rank]) ++users.id[slot];
  return true;
}

bool is_on(const FrenetRoad& road, const NearStation& found) {
  const Slice& slice = road.slice(found.along);
  return found.along >= 0 && found.along <= road.length() &&
         found.offset > slice.right_edge - kVerge && found.offset < slice.left_edge + kVerge;
}

}  // namespace

Forecast::Forecast(const World& world, const FrenetRoad& road, int steps) : moments_(steps + 1) {
  const std::vector<int> slots = nearest_others(world);
  World others = world_of_others(world, slots);
  // Nobody's turning is known, so a vehicle is expected on each branch that it may well take.
  for (int slot : slots) send_down_branch(others, slot, 0);
  play_out(others, road, slots);
  for (std::size_t rank = 1; rank < kMostBranches; ++rank) {
    World turning = others;
    bool differs = false;
    for (int slot : slots) differs |= send_down_branch(turning, slot, rank);
    if (differs) play_out(turning, road, slots);
  }
  for (Moment& moment : moments_) moment.sort(road.length());
}

void Forecast::Moment::sort(float length) {
  std::ranges::stable_sort(predicted, {},
                           [](const PredictedVehicle& each) { return each.box.center.x; });
  int before = 0;
  for (float s = 0; s <= length; s += kMarkSpacing) {
    while (before < std::ssize(predicted) && predicted[before].box.center.x < s) ++before;
    marks.push_back(before);
  }
}

void Forecast::play_out(World world, const FrenetRoad& road, std::span<const int> slots) {
  const RoadUsers& users = world.users;
  std::vector<float> last_seen(slots.size(), kInfinity);  // s, while on the road
  for (Moment& moment : moments_) {
    for (std::size_t k = 0; k < slots.size(); ++k) {
      const int slot = slots[k];
      if (!users.present(slot)) continue;
      Box box = users.box(slot);
      const NearStation found = last_seen[k] < kInfinity
                                    ? road.project_from(last_seen[k], box.center)
                                    : road.project(box.center);
      const bool is_level =
          !world.map->are_separated(users.place(slot), road.slice(found.along).place);
      last_seen[k] = is_on(road, found) && is_level ? found.along : kInfinity;
      if (last_seen[k] == kInfinity) continue;

      box.center = {found.along, found.offset};
      box.direction = in_frame(found.tangent, box.direction);
      const PredictedVehicle vehicle{
          box, {box.reach({1, 0}), box.reach({0, 1})}, users.speed[slot], std::uint64_t{1} << k};
      const auto is_same = [&](const PredictedVehicle& known) {
        return known.bit == vehicle.bit && norm(known.box.center - box.center) < 0.1f;
      };
      if (std::ranges::none_of(moment.predicted, is_same)) moment.predicted.push_back(vehicle);
      moment.lowest_speed = clamp(vehicle.speed * box.direction.x, 0.0f, moment.lowest_speed);
      longest_reach_ = max(longest_reach_, vehicle.reach.x);
    }
    step(world, kPlanningStep);
  }
}

}  // namespace lanewise
