#include "planning/forecast.hpp"

#include <algorithm>

#include "simulation/step.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr std::size_t kMostOccupants = 64;  // as many as a set has bits
constexpr std::size_t kMostBranches = 4;
constexpr float kVerge = 6;  // m beside the road in which vehicles still count

// The slots of the vehicles that are nearest to the ego, or rather to a point ahead of it.
std::vector<int> nearest_others(const World& world) {
  constexpr float kLead = 2;  // s
  const Vehicles& vehicles = world.vehicles;
  const Vector focus = vehicles.position(world.ego) + kLead * vehicles.velocity(world.ego);
  std::vector<int> slots;
  for (int slot = 0; slot < vehicles.slots; ++slot) {
    if (slot != world.ego && vehicles.present(slot)) slots.push_back(slot);
  }
  std::ranges::stable_sort(slots, {},
                           [&](int slot) { return norm(vehicles.position(slot) - focus); });
  slots.resize(min(slots.size(), kMostOccupants));
  return slots;
}

bool blocks_junction(const World& world) {
  constexpr float kSlow = 3;  // m/s
  return world.vehicles.speed[world.ego] < kSlow &&
         world.map->distance_to_conflict(world.vehicles.place(world.ego), 1, false) == 0;
}

// Whether the ego is coming to conflicts, and goes first at all of them.
bool has_right_of_way(const World& world) {
  constexpr float kHorizon = 40;  // m
  bool has_any = false;
  Place place = world.vehicles.place(world.ego);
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
    world.vehicles.set_driver(world.ego, {});
  } else {
    world.vehicles.set_command(world.ego, {Control::kTracking, -kMaxBraking});
  }
  for (int slot = 0; slot < world.vehicles.slots; ++slot) {
    if (slot != heeded && std::ranges::count(slots, slot) == 0) world.vehicles.remove(slot);
  }
  world.order.refresh(world.vehicles);
  world.substep = kPlanningStep;
  world.outcome = Outcome::kTimeout;  // spares judging an ego that may be gone
  return world;
}

// The lane at whose end a driver's way next forks, with the driver's `s` measured on it.
Place next_fork(const World& world, int slot) {
  Place place = world.vehicles.place(slot);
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
  Vehicles& vehicles = world.vehicles;
  const Map& map = *world.map;
  const Place fork = next_fork(world, slot);
  if (vehicles.control[slot] != Control::kDriver || !fork) return false;
  std::vector<int> branches = map.lane(fork.lane).ways_on;
  if (rank >= branches.size()) return false;
  std::ranges::stable_sort(branches, std::greater(),
                           [&](int lane) { return map.lane(lane).start_speed; });

  const float distance = map.lane(fork.lane).length - fork.s, speed = vehicles.speed[slot];
  const float suitable = speed_before(map.lane(branches[rank]).start_speed, distance);
  if (rank > 0 && (distance > kNotice * speed || speed > kOverspeed * suitable)) return false;
  // Background traffic picks its branches by a hash of its id, so a few tries find one that fits.
  vehicles.background[slot] = 1;
  vehicles.id[slot] = 0;
  while (world.successor(slot, fork.lane) != branches[rank]) ++vehicles.id[slot];
  return true;
}

bool is_on(const Roadway& roadway, const NearStation& found) {
  const Slice& slice = roadway.slice(found.along);
  return found.along >= 0 && found.along <= roadway.length() &&
         found.offset > slice.right_edge - kVerge && found.offset < slice.left_edge + kVerge;
}

}  // namespace

Forecast::Forecast(const World& world, const Roadway& roadway, int steps) : moments_(steps + 1) {
  const std::vector<int> slots = nearest_others(world);
  World others = world_of_others(world, slots);
  // Nobody's turning is known, so a vehicle is expected on each branch that it may well take.
  for (int slot : slots) send_down_branch(others, slot, 0);
  play_out(others, roadway, slots);
  for (std::size_t rank = 1; rank < kMostBranches; ++rank) {
    World turning = others;
    bool differs = false;
    for (int slot : slots) differs |= send_down_branch(turning, slot, rank);
    if (differs) play_out(turning, roadway, slots);
  }
  for (Moment& moment : moments_) moment.sort(roadway.length());
}

void Forecast::Moment::sort(float length) {
  std::ranges::stable_sort(occupants, {}, [](const Occupant& each) { return each.box.center.x; });
  int before = 0;
  for (float s = 0; s <= length; s += kMarkSpacing) {
    while (before < std::ssize(occupants) && occupants[before].box.center.x < s) ++before;
    marks.push_back(before);
  }
}

void Forecast::play_out(World world, const Roadway& roadway, std::span<const int> slots) {
  const Vehicles& vehicles = world.vehicles;
  std::vector<float> last_seen(slots.size(), kInfinity);  // s, while on the roadway
  for (Moment& moment : moments_) {
    for (std::size_t k = 0; k < slots.size(); ++k) {
      const int slot = slots[k];
      if (!vehicles.present(slot)) continue;
      Box box = vehicles.box(slot);
      const NearStation found = last_seen[k] < kInfinity
                                    ? roadway.project_from(last_seen[k], box.center)
                                    : roadway.project(box.center);
      const float rise =
          world.map->elevation(vehicles.place(slot)) - roadway.slice(found.along).elevation;
      last_seen[k] = is_on(roadway, found) && std::abs(rise) < kHeadroom ? found.along : kInfinity;
      if (last_seen[k] == kInfinity) continue;

      box.center = {found.along, found.offset};
      box.direction = in_frame(found.tangent, box.direction);
      const Occupant occupant{
          box, {box.reach({1, 0}), box.reach({0, 1})}, vehicles.speed[slot], std::uint64_t{1} << k};
      const auto is_same = [&](const Occupant& known) {
        return known.bit == occupant.bit && norm(known.box.center - box.center) < 0.1f;
      };
      if (std::ranges::none_of(moment.occupants, is_same)) moment.occupants.push_back(occupant);
      moment.lowest_speed = clamp(occupant.speed * box.direction.x, 0.0f, moment.lowest_speed);
      longest_reach_ = max(longest_reach_, occupant.reach.x);
    }
    step(world, kPlanningStep);
  }
}

}  // namespace lanewise
