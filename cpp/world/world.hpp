// One world: shared constants, and flat state that can be copied.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "math/random.hpp"
#include "world/junction_state.hpp"
#include "world/lane_order.hpp"
#include "world/road_users.hpp"
#include "world/scene.hpp"
#include "world/script_state.hpp"

namespace lanewise {

inline constexpr int kMostRoadUsers = 4096;
inline constexpr double kTimeTolerance = 1e-6;  // s; times this close are the same time

// How many whole periods have passed at a time.
inline std::int64_t periods_until(double period, double time) {
  return static_cast<std::int64_t>((time + kTimeTolerance) * (1 / period));
}

// Whether a multiple of `period` lies after one time and not after another. What happens by this
// clock does not depend on how the caller cuts an episode into steps.
inline bool period_ends(double period, double after, double until) {
  return periods_until(period, after) != periods_until(period, until);
}

// The first collisions of an episode, as pairs of ids.
struct Collisions {
  std::array<std::array<std::int64_t, 2>, 16> pairs{};
  int count = 0;
};

// What the scene's traffic agents keep between their decisions.
struct AgentState {
  std::vector<double> next_decisions;  // s, by agent
  std::vector<float> memories;         // (slots, memory_size)
  std::size_t memory_size = 0;         // the largest of the agents'

  std::span<float> memory(int slot) {
    return std::span(memories).subspan(slot * memory_size, memory_size);
  }
};

struct World {
  World(std::shared_ptr<const Map> road, int capacity, bool has_people = false)
      : map(std::move(road)),
        users(capacity),
        order(users.slots),
        junctions(map->is_network() || has_people ? users.slots : 0) {}

  std::shared_ptr<const Map> map;
  std::shared_ptr<const Scene> scene;     // null in a world that was made from observations
  std::shared_ptr<const Goal> kept_goal;  // such a world's one goal, which no scene keeps alive
  double substep = 0.05;                  // s; the longest that a sub-step may be
  Imperfections imperfections;
  bool has_classic_rules = false;    // as its traffic says
  bool has_careful_drivers = false;  // or smooth commands, or has had either
  bool has_incidents = false;
  bool hides_routes = false;  // the ego expects the others on every branch
  float slow_side_bias = 0;   // as its traffic says
  double light_clock = 0;     // s; the lights' time at the world's time 0
  // By light, the states that another simulator has reported. Null if all follow their cycles.
  std::shared_ptr<const std::vector<std::optional<LightState>>> live_lights;

  std::uint64_t seed = 0;
  int trip = 0;  // in the traffic's list
  Random random;
  double time = 0;
  int ego = 0;  // the slot of the first player, around whom the scene keeps up its traffic
  std::int64_t next_id = 0;
  RoadUsers users;
  LaneOrder order;
  JunctionState junctions;
  Collisions collisions;

  // Each of these is empty unless the scene needs it.
  std::vector<Playback> playbacks;       // by slot
  int next_recorded = 0;                 // the recording's next vehicle to appear
  std::vector<PendingCommands> pending;  // by slot
  std::vector<Walk> walks;               // by slot
  std::vector<Lapse> lapses;
  AgentState agents;
  script::ScriptState script;

  // Whether its drivers look beyond their own lanes, at each update of the right of way.
  bool is_network() const { return junctions.slots > 0; }

  bool has_script() const { return !script.elements.empty(); }

  void set_driver(int slot, const Driver& driver, int lane_shift = 0) {
    users.set_driver(slot, driver, lane_shift);
    has_careful_drivers |= driver.is_careful;
  }

  // Smooth and careful steering go on from where the wheel stands.
  void set_command(int slot, const Command& command) {
    const float curvature = users.curvature[slot];
    users.set_command(slot, command);
    if (command.control != Control::kSmooth && !command.is_careful) return;
    users.curvature[slot] = curvature;
    has_careful_drivers = true;
  }

  const Traffic& traffic() const { return *scene->traffic; }
  const Goal* trip_goal() const { return traffic().trips[trip].goal.get(); }

  bool has_traffic_agents() const { return scene && !scene->agents.empty(); }

  // Null if the road user has none.
  const Goal* goal_of(int slot) const { return users.mission[slot].goal; }

  // Imperfect conditions touch the players alone.
  bool sees_imperfectly(int slot) const { return imperfections.affect_sight() && is_player(slot); }
  bool acts_imperfectly(int slot) const {
    return imperfections.affect_actions() && is_player(slot);
  }
  bool is_player(int slot) const { return users.controller[slot] == Controller::kPlayer; }

  // Whether a vehicle is one of the scene's generated cars, whoever drives it for the scene.
  bool is_generated(int slot) const {
    return users.controller[slot] != Controller::kBehavior && slot != ego;
  }

  // The successors from which a driver without a goal picks.
  const std::vector<int>& ways_on(int slot, const Lane& lane) const {
    return users.is_heavy(slot) && !lane.heavy_ways_on.empty() ? lane.heavy_ways_on : lane.ways_on;
  }

  // The lane that a road user takes after `lane`, or kNone.
  int successor(int slot, int lane) const {
    const Lane& along = map->lane(lane);
    if (!along.forks) return along.sole_successor;
    if (users.detour[slot].fork == lane) return users.detour[slot].branch;
    const Mission& mission = users.mission[slot];
    // Background drivers change no lanes for a goal, and its way might lead them round in circles.
    const bool has_missed_way = mission.is_through_traffic && !has_classic_rules && mission.goal &&
                                users.is_background(slot) && mission.goal->lane_changes(lane) != 0;
    if (mission.goal && !has_missed_way) {
      if (const int best = mission.goal->successor(lane); best != kNone) return best;
    }
    if (!mission.is_through_traffic) return along.ways_on.front();
    const auto id = static_cast<std::uint64_t>(users.id[slot]);
    const std::uint64_t bits = scramble(scramble(seed + id) + static_cast<std::uint64_t>(lane));
    const std::vector<int>& ways = ways_on(slot, along);
    return ways[(bits >> 32) * ways.size() >> 32];
  }

  // False if one is on a bridge above the other. Far apart, a slope may explain the height.
  bool on_one_level(int slot, int other) const {
    constexpr float kSteepest = 0.1f;
    const float slope = kSteepest * norm(users.position(slot) - users.position(other));
    return !map->are_separated(users.place(slot), users.place(other), slope);
  }
};

// A world as one vehicle sees it. The command is its behavior's own memory of what it is doing.
struct View {
  const World& world;
  int slot;
  Command command;
};

inline View view_of(const World& world, int slot) {
  Command command = world.users.command(slot);
  if (world.acts_imperfectly(slot)) {
    // What the player asked for, not what its vehicle is doing.
    const Command& latest = world.pending[slot].latest;
    command.acceleration = latest.acceleration;
    command.steering = latest.steering;
    command.offset = latest.offset;
    command.lane_shift += world.pending[slot].lane_shift;
  }
  command.lane_shift = world.map->nearest_shift(world.users.place(slot), command.lane_shift).first;
  return {world, slot, command};
}

}  // namespace lanewise
