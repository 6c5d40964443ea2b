// The single environment's step in one call, for a world that needs nothing of Python.
#include "bindings/bindings.hpp"
#include "learning/task.hpp"
#include "simulation/imperfect_ego.hpp"

namespace lanewise {

namespace {

struct Solo {
  Task task;
  Reward reward;
};

using Sight = std::pair<py::array_t<float>, py::array_t<bool>>;  // features and action mask

Sight show(const Solo& solo, const World& world) {
  std::optional<World> scratch;
  Sight sight(solo.task.feature_count(), solo.task.actions.choices());
  solo.task.show(view_of(as_perceived(world, scratch), world.ego), sight.first.mutable_data(),
                 sight.second.mutable_data());
  return sight;
}

std::tuple<Sight, RewardTerms, int> play(const Solo& solo, World& world,
                                         const std::vector<double>& action) {
  if (std::ssize(action) != solo.task.actions.width())
    throw py::value_error("the action has the wrong size");
  solo.task.actions.check(action);
  const RewardTerms terms = solo.task.play(world, action.data(), solo.reward, world);
  return {show(solo, world), terms, static_cast<int>(world.outcome)};
}

}  // namespace

void bind_solo(py::module_& module) {
  py::class_<Solo>(module, "Solo")
      .def(py::init([](const ActionSet& actions, std::shared_ptr<Observer> observer, double dt,
                       const Reward& reward) { return Solo{{actions, observer, dt}, reward}; }),
           "actions"_a, "observer"_a, "dt"_a, "reward"_a)
      .def("show", show, "world"_a)
      .def("play", play, "world"_a, "action"_a);
}

}  // namespace lanewise
