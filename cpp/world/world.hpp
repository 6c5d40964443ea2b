// One world: shared constants, and flat state that can be copied.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "map/goal.hpp"
#include "map/map.hpp"
#include "math/random.hpp"
#include "world/lane_order.hpp"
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

enum class Outcome : std::uint8_t { kRunning, kSuccess, kCollision, kOffroad, kTimeout };

// The first collisions of an episode, as pairs of vehicle ids.
struct Collisions {
  std::array<std::array<std::int64_t, 2>, 16> pairs{};
  int count = 0;
};

struct World {
  World(std::shared_ptr<const Map> road, int capacity)
      : map(std::move(road)), vehicles(capacity), order(vehicles.slots) {}

  std::shared_ptr<const Map> map;
  std::shared_ptr<const Goal> goal;        // may be null
  std::shared_ptr<const Traffic> traffic;  // null unless a scenario made the world
  double time_limit = kInfinity;           // s
  double substep = 0.05;                   // s; the longest that a sub-step may be

  std::uint64_t seed = 0;
  Random random;
  double time = 0;
  int ego = 0;  // a slot
  std::int64_t next_id = 0;
  Outcome outcome = Outcome::kRunning;
  Collisions collisions;
  Vehicles vehicles;
  LaneOrder order;

  // The lane that a vehicle takes after `lane`, or kNone. Background traffic picks a branch by
  // its id, and so needs no route; every other vehicle heads for the goal.
  int successor(int slot, int lane) const {
    const std::vector<int>& choices = map->lane(lane).successors;
    if (choices.size() < 2) return choices.empty() ? kNone : choices.front();
    if (vehicles.background[slot]) {
      const auto id = static_cast<std::uint64_t>(vehicles.id[slot]);
      return choices[scramble(scramble(seed + id) + static_cast<std::uint64_t>(lane)) %
                     choices.size()];
    }
    return goal && goal->successor(lane) != kNone ? goal->successor(lane) : choices.front();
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
  command.lane_shift =
      world.map->nearest_shift(world.vehicles.place(slot), command.lane_shift).first;
  return {world, slot, command};
}

}  // namespace lanewise
