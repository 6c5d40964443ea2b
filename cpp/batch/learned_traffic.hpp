// Learned traffic: the core observes and commands, and the caller's network runs in between.
#pragma once

#include <functional>
#include <span>

#include "batch/agent.hpp"
#include "measuring/meter.hpp"
#include "runtime/thread_pool.hpp"

namespace lanewise {

struct TrafficPolicy {
  // Has a row for each car in all four. It reads the features and the action masks, writes the
  // actions, and replaces the memories. It may throw.
  using Network = std::function<void(std::span<const float> features, std::span<const bool> masks,
                                     std::span<float> memories, std::span<double> actions)>;

  std::uint64_t key;  // equal for equal agent files, whose cars share a call of the network
  AgentInterface agent;
  Network network;
};

// Lets each policy that is due decide for all its cars in these worlds. `pool` may be null.
void decide_for_traffic(std::span<World* const> worlds, ThreadPool* pool);

// Steps one world by any duration, stopping for its traffic agents' decisions. `meter` may be null.
void step_with_traffic(World& world, double duration, std::span<const Plan> plans, Meter* meter);

}  // namespace lanewise
