#include "learning/fleet.hpp"

#include <algorithm>
#include <stdexcept>

namespace lanewise {

Fleet::Fleet(std::span<World* const> worlds, std::uint64_t key) {
  for (World* world : worlds) {
    Pilots& pilots = world->pilots;
    for (int index = 0; index < std::ssize(pilots.agents); ++index) {
      TrafficAgent& agent = pilots.agents[index];
      if (agent.key != key || world->time < agent.next_decision - kTimeTolerance) continue;
      due_.push_back({world, &agent});
      for (int slot = 0; slot < world->vehicles.slots; ++slot) {
        if (pilots.by_slot[slot].agent == index) cars_.push_back({world, slot});
      }
    }
  }
}

void Fleet::observe(const Observer& observer, ThreadPool* pool, float* features,
                    float* memories) const {
  const auto observe_car = [&](std::ptrdiff_t row) {
    const auto [world, slot] = cars_[row];
    observer.observe(view_of(*world, slot), features + row * observer.size());
    std::copy_n(world->pilots.memory(slot).begin(), memory_size(), memories + row * memory_size());
  };
  if (pool) return pool->for_each(size(), observe_car);
  for (int row = 0; row < size(); ++row) observe_car(row);
}

void Fleet::command(const ActionSet& set, std::span<const double> actions,
                    std::span<const float> memories) {
  const std::size_t width = set.width(), remembered = memory_size();
  if (actions.size() != cars_.size() * width || memories.size() != cars_.size() * remembered)
    throw std::invalid_argument("one action and one memory for each car");
  set.check(actions);
  for (std::size_t row = 0; const auto& [world, slot] : cars_) {
    const auto period = static_cast<float>(due_.front().agent->period);
    world->vehicles.set_command(slot,
                                set.command(view_of(*world, slot), &actions[row * width], period));
    std::ranges::copy(memories.subspan(row++ * remembered, remembered),
                      world->pilots.memory(slot).begin());
  }
  for (const auto& [world, agent] : due_) agent->next_decision = world->time + agent->period;
}

double time_to_next_decision(const World& world) {
  double next = kInfinity;
  for (const TrafficAgent& agent : world.pilots.agents) next = min(next, agent.next_decision);
  return next - world.time;
}

}  // namespace lanewise
