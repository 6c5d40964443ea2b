#include "batch/learned_traffic.hpp"

#include <algorithm>
#include <map>

namespace lanewise {

namespace {

// The cars, in any number of worlds, for which one policy has to decide now.
struct DueCars {
  const TrafficPolicy* policy;
  std::size_t memory_size;
  std::vector<std::pair<World*, int>> cars = {};    // with their slots
  std::vector<std::pair<World*, int>> agents = {};  // with their indices in the scene's list
};

std::map<std::uint64_t, DueCars> due_by_policy(std::span<World* const> worlds) {
  std::map<std::uint64_t, DueCars> all;
  for (World* world : worlds) {
    const RoadUsers& users = world->users;
    for (int index = 0; index < std::ssize(world->scene->agents); ++index) {
      if (world->time < world->agents.next_decisions[index] - kTimeTolerance) continue;
      const auto& [policy, share, memory_size] = world->scene->agents[index];
      const DueCars none{policy.get(), static_cast<std::size_t>(memory_size)};
      DueCars& due = all.try_emplace(policy->key, none).first->second;
      due.agents.emplace_back(world, index);
      for (int slot = 0; slot < users.slots; ++slot) {
        if (users.controller[slot] == Controller::kAgent && users.agent[slot] == index) {
          due.cars.emplace_back(world, slot);
        }
      }
    }
  }
  return all;
}

// Nothing is changed if the network throws or gives an unfit action.
void decide_for(const DueCars& due, ThreadPool* pool) {
  const AgentInterface& agent = due.policy->agent;
  const std::size_t count = due.cars.size(), remembered = due.memory_size;
  std::vector<float> features(count * agent.feature_count()), memories(count * remembered);
  const std::size_t choices = agent.choices();
  const auto masks = std::make_unique<bool[]>(count * choices);
  std::vector<double> actions(count * agent.action_width());

  const auto observe = [&](std::size_t row) {
    const auto [world, slot] = due.cars[row];
    agent.observe(view_of(*world, slot), features.data() + row * agent.feature_count(),
                  masks.get() + row * choices);
    std::copy_n(world->agents.memory(slot).begin(), remembered, memories.data() + row * remembered);
  };
  if (pool) {
    pool->for_each(static_cast<int>(count), observe);
  } else {
    for (std::size_t row = 0; row < count; ++row) observe(row);
  }
  if (count > 0) due.policy->network(features, {masks.get(), count * choices}, memories, actions);
  agent.actions->check(actions);

  for (std::size_t row = 0; row < count; ++row) {
    const auto [world, slot] = due.cars[row];
    agent.act(*world, slot, actions.data() + row * agent.action_width());
    std::copy_n(memories.data() + row * remembered, remembered, world->agents.memory(slot).begin());
  }
  for (const auto& [world, index] : due.agents) {
    world->agents.next_decisions[index] = world->time + agent.dt;
  }
}

}  // namespace

void decide_for_traffic(std::span<World* const> worlds, ThreadPool* pool) {
  for (const auto& [key, due] : due_by_policy(worlds)) decide_for(due, pool);
}

void step_with_traffic(World& world, double duration, std::span<const Plan> plans, Meter* meter) {
  const auto advance_by = [&](double part) {
    meter ? meter->step(world, part, plans) : step(world, part, plans);
  };
  while (world.has_traffic_agents()) {
    decide_for_traffic(std::array{&world}, nullptr);
    const double until_next = std::ranges::min(world.agents.next_decisions) - world.time;
    if (until_next > duration - kTimeTolerance) break;
    advance_by(until_next);
    duration -= until_next;
  }
  advance_by(duration);
}

}  // namespace lanewise
