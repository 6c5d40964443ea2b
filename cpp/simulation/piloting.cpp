#include "simulation/piloting.hpp"

#include <algorithm>

#include "driving/idm.hpp"
#include "simulation/judging.hpp"

namespace lanewise {

namespace {

constexpr std::uint64_t kPilotSalt = 0x70696C6F74;  // keeps this draw apart from others by id
constexpr int kLongestWay = 256;                    // lanes; a ring road has no end

// A car keeps its route. It shares the ego's goal only where that is no detour: if it has no route
// and its lanes lead through the goal, or if they come to a dead end.
void choose_goal(World& world, int slot) {
  const Map& map = *world.map;
  const Goal* const goal = world.goal.get();
  const Place start = world.vehicles.place(slot);
  bool passes_goal = false, ends_dead = false;
  for (int lane = start.lane, count = 0; lane != kNone && count < kLongestWay; ++count) {
    passes_goal |= goal && goal->has_section_on(lane);
    ends_dead = map.room({lane, map.lane(lane).length}) < kInfinity;
    lane = world.successor(slot, lane);
  }
  if (ends_dead) world.vehicles.route[slot] = kNone;
  const float distance = goal ? goal->distance(start) : kInfinity;
  world.pilots.by_slot[slot].shares_goal = world.vehicles.route[slot] == kNone &&
                                           (passes_goal || ends_dead) && distance > 0 &&
                                           distance < kInfinity;
}

Outcome judge_pilot(const World& world, int slot) {
  const Pilot& pilot = world.pilots.by_slot[slot];
  const Place place = world.vehicles.place(slot);
  if (pilot.has_collided) return Outcome::kCollision;
  // Without the ego's goal, a car is through where the traffic leaves the map.
  if (!pilot.shares_goal && (world.map->station(place).flags & kExit)) {
    const auto& route = world.goal_of(slot);
    return route && route->is_missed(place) ? Outcome::kOffroad : Outcome::kSuccess;
  }
  const double time_limit = pilot.agent == kPlayer ? world.time_limit : kInfinity;
  return judge(world, slot, pilot.shares_goal ? world.goal.get() : nullptr, time_limit);
}

// A policy may drive faster and closer than the driver who takes over would. If each such driver
// braked for its own speed and headway, a convoy would pile up. So it adopts the policy's.
void adopt_manner(Vehicles& vehicles, int slot) {
  constexpr float kGapShare = 0.25f;  // for each of IDM's two parts; it then brakes only gently
  const float speed = vehicles.speed[slot], room = kGapShare * max(vehicles.gap[slot], 0.0f);
  if (speed > vehicles.free_speed(slot)) vehicles.desired_speed[slot] = speed;
  vehicles.minimum_gap[slot] = min(vehicles.minimum_gap[slot], max(room, kLastGap));
  vehicles.time_headway[slot] = min(vehicles.time_headway[slot], room / max(speed, 1.0f));
}

}  // namespace

void admit_pilots(World& world, std::vector<TrafficAgent> agents) {
  Pilots& pilots = world.pilots;
  pilots.agents = std::move(agents);
  for (const TrafficAgent& agent : pilots.agents)
    pilots.memory_size = max(pilots.memory_size, agent.memory_size);
  pilots.by_slot.resize(world.vehicles.slots);
  pilots.memories.resize(pilots.by_slot.size() * pilots.memory_size);
}

void draw_pilot(World& world, int slot) {
  Pilots& pilots = world.pilots;
  pilots.dismiss(slot);
  const auto id = static_cast<std::uint64_t>(world.vehicles.id[slot]);
  float draw = Random(scramble(world.seed ^ kPilotSalt) + id).unit();
  for (int agent = 0; agent < std::ssize(pilots.agents); ++agent) {
    draw -= pilots.agents[agent].share;
    if (draw >= 0) continue;
    pilots.by_slot[slot].agent = agent;
    std::ranges::fill(pilots.memory(slot), 0.0f);
    return choose_goal(world, slot);
  }
}

void make_player(World& world, int slot) {
  world.pilots.by_slot[slot] = {.agent = kPlayer, .shares_goal = slot == world.ego};
  if (slot != world.ego) choose_goal(world, slot);
}

void judge_pilots(World& world) {
  for (int slot = 0; slot < world.vehicles.slots; ++slot) {
    Pilot& pilot = world.pilots.by_slot[slot];
    if (pilot.agent == kNone || pilot.outcome != Outcome::kRunning) continue;
    pilot.outcome = judge_pilot(world, slot);
    // A player has yet to see its last observation.
    if (pilot.outcome != Outcome::kRunning && pilot.agent != kPlayer) retire(world, slot);
  }
}

void retire(World& world, int slot) {
  Vehicles& vehicles = world.vehicles;
  const Outcome outcome = world.pilots.by_slot[slot].outcome;
  world.pilots.dismiss(slot);
  if (outcome == Outcome::kOffroad && slot != world.ego) {
    vehicles.remove(slot);
    return world.order.refresh(vehicles);
  }
  // The driver's parameters have stayed in their columns.
  if (outcome == Outcome::kSuccess) adopt_manner(vehicles, slot);
  vehicles.set_command(slot, {Control::kDriver, 0, 0, vehicles.lane_shift[slot]});
  vehicles.background[slot] = slot != world.ego;
  world.outlook.forget(slot);
}

}  // namespace lanewise
