// Action sets, observers, reward terms and the perceptron.
#include "actions/action_set.hpp"
#include "bindings/bindings.hpp"
#include "math/perceptron.hpp"
#include "observers/observer.hpp"
#include "rewards/reward.hpp"

namespace lanewise {

namespace {

void bind_actions(py::module_& module) {
  py::class_<ActionSet, std::shared_ptr<ActionSet>>(module, "ActionSet")
      .def(py::init([](const std::string& name, const Options::Values& options) {
             return Registered<ActionSetFactory>::find(name)(options);
           }),
           "name"_a, "options"_a)
      .def_property_readonly("choices", &ActionSet::choices)
      .def_property_readonly("width", &ActionSet::width)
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
      .def(py::init<std::vector<std::string>, Options::Values>(), "blocks"_a, "options"_a)
      .def(py::init<std::vector<Observer>>(), "parts"_a)
      .def_static("known_blocks", Registered<BlockFactory>::names)
      .def("names_by_block",
           [](const Observer& observer) {
             std::vector<std::vector<std::string>> names;
             for (const Block& block : observer.blocks()) names.push_back(block.names);
             return names;
           })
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
  module.def("reward_terms", reward_terms);
  py::class_<Reward, std::shared_ptr<Reward>>(module, "Reward")
      .def(py::init<std::vector<double>, float>(), "weights"_a, "discount"_a);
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

void bind_agent_parts(py::module_& module) {
  bind_actions(module);
  bind_observers(module);
  bind_reward(module);
  bind_perceptron(module);
}

}  // namespace lanewise
