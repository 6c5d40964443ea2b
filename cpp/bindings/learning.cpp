// Action sets, observers, reward terms and the batch.
#include <mutex>

#include "bindings/bindings.hpp"
#include "learning/batch.hpp"

namespace lanewise {

namespace {

// A batch works without the GIL, so it has to keep a second Python thread out by itself.
struct GuardedBatch : Batch {
  using Batch::Batch;

  std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(mutex, std::try_to_lock);
    if (!lock) throw std::runtime_error("the environment is in use by another thread");
    return lock;
  }

  std::mutex mutex;
};

using Results = std::tuple<py::array_t<float>, py::array_t<bool>, py::array_t<double>,
                           py::array_t<std::uint8_t>>;

// Runs `work` on fresh arrays, so that no result ever shares memory with another.
template <class Work>
Results run(GuardedBatch& batch, Work work) {
  const auto lock = batch.enter();
  const int size = batch.size();
  py::array_t<float> features({size, batch.task().feature_count()});
  py::array_t<bool> action_mask({size, batch.task().actions.choices()});
  py::array_t<double> terms({static_cast<int>(kRewardTermNames.size()), size});
  py::array_t<std::uint8_t> outcomes(size);
  const BatchOutput out{features.mutable_data(), action_mask.mutable_data(), terms.mutable_data(),
                        reinterpret_cast<Outcome*>(outcomes.mutable_data())};
  {
    const py::gil_scoped_release unlocked;
    work(out);
  }
  return {features, action_mask, terms, outcomes};
}

std::span<const double> values_of(const Array<double>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

void bind_actions(py::module_& module) {
  py::class_<ActionSet>(module, "ActionSet")
      .def_static("macro", ActionSet::macro)
      .def_static("continuous", ActionSet::continuous, "max_steering"_a, "steering_rate"_a)
      .def_static("primitives", ActionSet::primitives, "accelerations"_a, "steering_angles"_a)
      .def_property_readonly("choices", &ActionSet::choices)
      .def(
          "command",
          [](const ActionSet& set, const Observed& observed, const Array<double>& action,
             float period) {
            if (action.size() != set.width())
              throw py::value_error("the action has the wrong size");
            set.check(values_of(action));
            return set.command(observed.view(), action.data(), period);
          },
          "observed"_a, "action"_a, "period"_a)
      .def(
          "mask",
          [](const ActionSet& set, const Observed& observed) {
            py::array_t<bool> possible(set.choices());
            set.mask(observed.view(), possible.mutable_data());
            return possible;
          },
          "observed"_a);
}

void bind_observers(py::module_& module) {
  py::class_<Observer, std::shared_ptr<Observer>>(module, "Observer")
      .def_static("frenet", frenet_observer)
      .def_static("nearest", nearest_observer, "vehicles"_a, "range"_a)
      .def_static("graph", graph_observer, "nodes"_a, "range"_a, "edge_radius"_a)
      .def_static("lidar", lidar_observer, "rays"_a, "range"_a)
      .def_property_readonly("names", &Observer::names)
      .def(
          "observe",
          [](const Observer& observer, const Observed& observed) {
            py::array_t<float> features(observer.size());
            observer.observe(observed.view(), features.mutable_data());
            return features;
          },
          "observed"_a);
}

void bind_reward(py::module_& module) {
  module.attr("REWARD_TERMS") = kRewardTermNames;
  py::class_<Reward>(module, "Reward")
      .def(py::init<RewardTerms, float>(), "weights"_a, "discount"_a)
      .def(
          "terms",
          [](const Reward& reward, const World& before, const World& after) {
            return reward_terms(RewardBaseline(before), after, reward);
          },
          "before"_a, "after"_a);
}

void bind_batch(py::module_& module) {
  py::class_<GuardedBatch>(module, "Batch")
      .def(py::init([](const std::vector<std::pair<const World*, Reward>>& scenarios,
                       const ActionSet& actions, std::optional<std::shared_ptr<Observer>> observer,
                       double dt, int size, int threads) {
             std::vector<Prototype> prototypes;
             for (const auto& [world, reward] : scenarios) prototypes.push_back({*world, reward});
             const Task task{actions, observer.value_or(nullptr), dt};
             return std::make_unique<GuardedBatch>(prototypes, task, size, threads);
           }),
           "scenarios"_a, "actions"_a, "observer"_a, "dt"_a, "size"_a, "threads"_a)
      .def(
          "reset",
          [](GuardedBatch& batch, const Array<bool>& chosen, const Array<std::uint64_t>& seeds) {
            if (chosen.size() != batch.size() || seeds.size() != batch.size()) {
              throw py::value_error("one flag and one seed for each world");
            }
            return run(batch,
                       [&](BatchOutput out) { batch.reset(chosen.data(), seeds.data(), out); });
          },
          "chosen"_a, "seeds"_a)
      .def(
          "step",
          [](GuardedBatch& batch, const Array<double>& actions) {
            // A copy, since another thread could change the array once it has been checked.
            const Array<double> own(actions.size(), actions.data());
            return run(batch, [&](BatchOutput out) { batch.step(values_of(own), out); });
          },
          "actions"_a)
      .def("seeds",
           [](GuardedBatch& batch) {
             const auto lock = batch.enter();
             py::array_t<std::uint64_t> seeds(batch.size());
             for (int k = 0; k < batch.size(); ++k) seeds.mutable_data()[k] = batch.world(k).seed;
             return seeds;
           })
      .def(
          "world",
          [](GuardedBatch& batch, int index) {
            const auto lock = batch.enter();
            return World(batch.world(index));
          },
          "index"_a);
}

}  // namespace

void bind_learning(py::module_& module) {
  bind_actions(module);
  bind_observers(module);
  bind_reward(module);
  bind_batch(module);
}

}  // namespace lanewise
