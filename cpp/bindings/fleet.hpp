// Learned traffic: the core observes and commands, and Python runs the network in between.
#pragma once

#include <pybind11/functional.h>

#include "bindings/bindings.hpp"
#include "learning/fleet.hpp"

namespace lanewise {

struct TrafficPolicy {
  // From features and memories, each with a row for each car, to actions and new memories.
  using Network =
      std::function<std::pair<Array<double>, Array<float>>(py::array_t<float>, py::array_t<float>)>;

  std::uint64_t key;
  std::shared_ptr<Observer> observer;
  ActionSet actions;
  Network network;
};

// Lets each policy decide for all its cars that are due, in one call. `pool` may be null.
void drive_traffic(std::span<World* const> worlds, const std::vector<TrafficPolicy>& policies,
                   ThreadPool* pool = nullptr);

}  // namespace lanewise
