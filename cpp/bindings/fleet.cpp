#include "bindings/fleet.hpp"

namespace lanewise {

void drive_traffic(std::span<World* const> worlds, const std::vector<TrafficPolicy>& policies,
                   ThreadPool* pool) {
  for (const auto& [key, observer, set, network] : policies) {
    Fleet fleet(worlds, key);
    if (fleet.size() == 0) {
      fleet.command(set, {}, {});
      continue;
    }
    py::array_t<float> features({fleet.size(), observer->size()});
    py::array_t<float> memories({fleet.size(), fleet.memory_size()});
    fleet.observe(*observer, pool, features.mutable_data(), memories.mutable_data());
    const auto [actions, remembered] = network(features, memories);
    fleet.command(set, values_of(actions), values_of(remembered));
  }
}

void bind_fleet(py::module_& module) {
  py::class_<TrafficPolicy>(module, "TrafficPolicy")
      .def(py::init<std::uint64_t, std::shared_ptr<Observer>, ActionSet, TrafficPolicy::Network>(),
           "key"_a, "observer"_a, "actions"_a, "network"_a);

  module.def(
      "drive_traffic",
      [](const std::vector<World*>& worlds, const std::vector<TrafficPolicy>& policies) {
        drive_traffic(worlds, policies);
      },
      "worlds"_a, "policies"_a);
  module.def("time_to_next_decision", time_to_next_decision, "world"_a);
}

}  // namespace lanewise
