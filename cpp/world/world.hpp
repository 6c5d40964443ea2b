// One world: shared constants, and flat state that can be copied.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "map/goal.hpp"
#include "map/map.hpp"
#include "math/random.hpp"
#include "world/imperfections.hpp"
#include "world/lane_order.hpp"
#include "world/outlook.hpp"
#include "world/pilots.hpp"
#include "world/pinning.hpp"
#include "world/traffic.hpp"
#include "world/vehicles.hpp"

namespace lanewise {

inline constexpr int kMostVehicles = 4096;
inline constexpr double kTimeTolerance = 1e-6;  // s; times this close are the same time

// Whether a multiple of `period` lies after one time and not after another. What happens by this
// clock does not depend on how the caller cuts an episode into steps.
inline bool period_ends(double period, double after, double until) {
  const auto count = [&](double time) {
    return static_cast<std::int64_t>((time + kTimeTolerance) * (1 / period));
  };
  return count(after) != count(until);
}

// The first collisions of an episode, as pairs of vehicle ids.
struct Collisions {
  std::array<std::array<std::int64_t, 2>, 16> pairs{};
  int count = 0;
};

struct World {
  World(std::shared_ptr<const Map> road, int capacity)
      : map(std::move(road)),
        vehicles(capacity),
        order(vehicles.slots),
        outlook(map->is_network() ? vehicles.slots : 0) {}

  std::shared_ptr<const Map> map;
  std::shared_ptr<const Goal> goal;        // may be null
  std::shared_ptr<const Traffic> traffic;  // null unless a scenario made the world
  std::shared_ptr<const Pinning> pinning;  // if not null, every seed gives its episode
  double time_limit = kInfinity;           // s
  double substep = 0.05;                   // s; the longest that a sub-step may be
  Imperfections imperfections;

  std::uint64_t seed = 0;
  int trip = 0;  // in the traffic's list
  Random random;
  double time = 0;
  int ego = 0;  // a slot
  std::int64_t next_id = 0;
  Outcome outcome = Outcome::kRunning;
  Collisions collisions;
  Vehicles vehicles;
  LaneOrder order;
  Outlook outlook;
  std::vector<Playback> playbacks;  // by slot, if the traffic has a recording
  int next_recorded = 0;            // the recording's next vehicle to appear
  PendingCommands pending;
  Pilots pilots;

  // Whether a vehicle is one of the scenario's generated cars, whichever driver or pilot it has.
  bool is_generated(int slot) const {
    return vehicles.background[slot] || (pilots.has(slot) && slot != ego);
  }

  // What a vehicle's behavior is to head for; may be null. Only piloted cars have their own.
  const std::shared_ptr<const Goal>& goal_of(int slot) const {
    static const std::shared_ptr<const Goal> kNoGoal;
    if (!pilots.has(slot) || pilots.by_slot[slot].shares_goal) return goal;
    return vehicles.route[slot] == kNone ? kNoGoal : traffic->routes[vehicles.route[slot]];
  }

  // Only the ego and players have one that lasts.
  Outcome outcome_of(int slot) const {
    if (pilots.has(slot)) return pilots.by_slot[slot].outcome;
    return slot == ego ? outcome : Outcome::kRunning;
  }

  // The lane that a vehicle takes after `lane`, or kNone. Without a route, background traffic
  // picks a branch by its id, and every other vehicle heads for the goal.
  int successor(int slot, int lane) const {
    const Lane& along = map->lane(lane);
    if (!along.forks) return along.sole_successor;
    const int route = vehicles.route[slot];
    const bool roams =
        pilots.has(slot) ? !pilots.by_slot[slot].shares_goal : vehicles.background[slot] != 0;
    const Goal* aim = route != kNone ? traffic->routes[route].get() : roams ? nullptr : goal.get();
    if (aim && aim->successor(lane) != kNone) return aim->successor(lane);
    if (!roams) return along.ways_on.front();
    const auto id = static_cast<std::uint64_t>(vehicles.id[slot]);
    const std::uint64_t bits = scramble(scramble(seed + id) + static_cast<std::uint64_t>(lane));
    return along.ways_on[(bits >> 32) * along.ways_on.size() >> 32];
  }

  // False if one vehicle is on a bridge above the other. Far apart, a slope may explain the height.
  bool on_one_level(int slot, int other) const {
    constexpr float kSteepest = 0.1f;
    const float rise = map->elevation(vehicles.place(slot)) - map->elevation(vehicles.place(other));
    return std::abs(rise) < kHeadroom ||
           std::abs(rise) < kSteepest * norm(vehicles.position(slot) - vehicles.position(other));
  }
};

// A world as one vehicle sees it. The command is its behavior's own memory of what it is doing.
struct View {
  const World& world;
  int slot;
  Command command;
};

inline View view_of(const World& world, int slot) {
  Command command = world.vehicles.command(slot);
  if (slot == world.ego && world.imperfections.affect_actions()) {
    // What the ego asked for, not what its vehicle is doing.
    command.steering = world.pending.latest.steering;
    command.lane_shift += world.pending.lane_shift;
  }
  command.lane_shift =
      world.map->nearest_shift(world.vehicles.place(slot), command.lane_shift).first;
  return {world, slot, command};
}

}  // namespace lanewise
