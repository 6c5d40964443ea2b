// The cars, in any number of worlds, for which one traffic agent has to decide now.
#pragma once

#include <span>
#include <vector>

#include "learning/actions.hpp"
#include "learning/observer.hpp"
#include "runtime/thread_pool.hpp"

namespace lanewise {

class Fleet {
 public:
  // The worlds have to outlive the fleet, and stand still meanwhile.
  Fleet(std::span<World* const> worlds, std::uint64_t key);

  int size() const { return static_cast<int>(cars_.size()); }
  int memory_size() const { return due_.empty() ? 0 : due_.front().agent->memory_size; }

  // Writes features (size, observer's size) and memories (size, memory_size). `pool` may be null.
  void observe(const Observer& observer, ThreadPool* pool, float* features, float* memories) const;

  // Gives each car its row of both, and sets the next decision's time. Throws, with nothing
  // changed, if an action is unfit.
  void command(const ActionSet& set, std::span<const double> actions,
               std::span<const float> memories);

 private:
  struct Due {
    World* world;
    TrafficAgent* agent;
  };
  struct Car {
    World* world;
    int slot;
  };

  std::vector<Due> due_;
  std::vector<Car> cars_;
};

// Seconds until any of a world's traffic agents decides again; infinite if it has none.
double time_to_next_decision(const World& world);

}  // namespace lanewise
