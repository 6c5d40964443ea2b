// Action sets, observers, reward terms and the perceptron.
#include "bindings/bindings.hpp"
#include "learning/actions.hpp"
#include "learning/observer.hpp"
#include "learning/reward.hpp"
#include "math/perceptron.hpp"

namespace lanewise {

namespace {

void bind_actions(py::module_& module) {
  py::class_<ActionSet>(module, "ActionSet")
      .def_static("macro", ActionSet::macro)
      .def_static("continuous", ActionSet::continuous, "max_steering"_a, "steering_rate"_a)
      .def_static("primitives", ActionSet::primitives, "accelerations"_a, "steering_angles"_a)
      .def_property_readonly("choices", &ActionSet::choices)
      .def(
          "check",
          [](const ActionSet& set, const Array<double>& actions) { set.check(values_of(actions)); },
          "actions"_a)
      .def(
          "command",
          [](const ActionSet& set, const Observed& observed, const std::vector<double>& action,
             float period) {
            if (std::ssize(action) != set.width())
              throw py::value_error("the action has the wrong size");
            set.check(action);
            return set.command(observed.view(), action.data(), period);
          },
          "observed"_a, "action"_a, "period"_a)
      .def(
          "nearest",
          [](const ActionSet& set, const Observed& observed, const Command& wanted, float period) {
            py::array_t<double> action(set.width());
            set.nearest(observed.view(), wanted, period, action.mutable_data());
            return action;
          },
          "observed"_a, "wanted"_a, "period"_a)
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
            return reward_terms(RewardBaseline(before, before.ego), after, after.ego, reward);
          },
          "before"_a, "after"_a);
}

void bind_perceptron(py::module_& module) {
  py::class_<Perceptron>(module, "Perceptron")
      .def(py::init<std::vector<float>, std::vector<float>, float>(), "mean"_a, "scale"_a, "clip"_a)
      .def(
          "add_layer",
          [](Perceptron& self, const Array<float>& weights, const Array<float>& bias) {
            self.add_layer(values_of(weights), values_of(bias));
          },
          "weights"_a, "bias"_a)
      .def(
          "apply",
          [](const Perceptron& self, const Array<float>& rows) {
            if (rows.ndim() != 2 || rows.shape(1) != self.inputs())
              throw py::value_error("the rows have the wrong size");
            py::array_t<float> results({rows.shape(0), py::ssize_t{self.outputs()}});
            self.apply(values_of(rows), results.mutable_data());
            return results;
          },
          "rows"_a);
}

}  // namespace

void bind_learning(py::module_& module) {
  bind_actions(module);
  bind_observers(module);
  bind_reward(module);
  bind_perceptron(module);
}

}  // namespace lanewise
