#include "simulation/handover.hpp"

#include <algorithm>

#include "driving/idm.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr std::uint64_t kAgentSalt = 0x70696C6F74;  // keeps this draw apart from others by id

// A policy may drive faster and closer than the driver who takes over would. If each such driver
// braked for its own speed and headway, a convoy would pile up. So it adopts the policy's.
void adopt_speed_and_headway(RoadUsers& users, int slot) {
  constexpr float kGapShare = 0.25f;  // for each of IDM's two parts; it then brakes only gently
  const float speed = users.speed[slot], room = kGapShare * max(users.gap[slot], 0.0f);
  if (speed > users.free_speed(slot)) users.desired_speed[slot] = speed;
  users.minimum_gap[slot] = min(users.minimum_gap[slot], max(room, kLastGap));
  users.time_headway[slot] = min(users.time_headway[slot], room / max(speed, 1.0f));
}

}  // namespace

void choose_goal(World& world, int slot) {
  const Map& map = *world.map;
  const Goal* const trip_goal = world.trip_goal();
  const Place start = world.users.place(slot);
  bool passes_goal = false, ends_dead = false;
  for (int lane = start.lane, count = 0; lane != kNone && count < kMostLanesSearched; ++count) {
    passes_goal |= trip_goal && trip_goal->has_section_on(lane);
    ends_dead = map.room({lane, map.lane(lane).length}) < kInfinity;
    lane = world.successor(slot, lane);
  }
  Mission& mission = world.users.mission[slot];
  if (ends_dead) mission.goal = nullptr;
  const float distance = trip_goal ? trip_goal->distance(start) : kInfinity;
  if (!mission.goal && (passes_goal || ends_dead) && distance > 0 && distance < kInfinity) {
    mission.goal = trip_goal;
    mission.is_through_traffic = false;
  }
}

void draw_agent(World& world, int slot) {
  RoadUsers& users = world.users;
  const std::vector<TrafficAgent>& agents = world.scene->agents;
  const auto id = static_cast<std::uint64_t>(users.id[slot]);
  float draw = Random(scramble(world.seed ^ kAgentSalt) + id).unit();
  for (int agent = 0; agent < std::ssize(agents); ++agent) {
    draw -= agents[agent].share;
    if (draw >= 0) continue;
    choose_goal(world, slot);
    users.set_controller(slot, Controller::kAgent, users.mission[slot]);
    users.agent[slot] = agent;
    std::ranges::fill(world.agents.memory(slot), 0.0f);
    return;
  }
}

void make_player(World& world, int slot, const Mission& mission) {
  world.users.set_controller(slot, Controller::kPlayer, mission);
  if (!world.pending.empty()) world.pending[slot] = {};
}

void take_over(World& world, int slot) {
  if (world.is_player(slot)) return;
  if (world.users.controller[slot] == Controller::kBackground) choose_goal(world, slot);
  world.users.set_controller(slot, Controller::kBehavior, {world.goal_of(slot)});
}

void hand_back(World& world, int slot) {
  RoadUsers& users = world.users;
  const auto [goal, deadline, outcome, is_through_traffic] = users.mission[slot];
  if (slot != world.ego) {
    const bool was_recorded = !world.playbacks.empty() && world.playbacks[slot].vehicle != kNone;
    if (outcome == Outcome::kOffroad || was_recorded) {
      users.remove(slot);
      if (was_recorded) world.playbacks[slot] = {};
      return world.order.refresh(users);
    }
    // The outcome stays, and tells that this car has had its turn.
    users.set_controller(slot, Controller::kBackground,
                         {is_through_traffic ? goal : nullptr, kInfinity, outcome, true});
  }
  // The driver's parameters have stayed in their columns.
  if (outcome == Outcome::kSuccess) adopt_speed_and_headway(users, slot);
  users.set_command(slot, {Control::kDriver, 0, 0, users.lane_shift[slot]});
  world.junctions.forget(slot);
}

}  // namespace lanewise
