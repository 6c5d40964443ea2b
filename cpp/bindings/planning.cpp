// The planners. Each takes a view and what it remembers, and returns a PlannerResult.
#include "bindings/bindings.hpp"
#include "planning/foresight.hpp"
#include "planning/planners.hpp"

namespace lanewise {

void bind_planning(py::module_& module) {
  py::class_<PlannerState>(module, "PlannerState")
      .def("__deepcopy__", [](PlannerState copy, const py::object&) { return copy; }, "memo"_a);

  py::class_<PlannerResult>(module, "PlannerResult")
      .def_property_readonly("trajectory",
                             [](const PlannerResult& self) { return to_array(self.trajectory); })
      .def_readonly("command", &PlannerResult::command, py::return_value_policy::copy)
      .def_readonly("state", &PlannerResult::state, py::return_value_policy::copy);

  module.def(
      "plan",
      [](const std::string& planner, const Observed& observed,
         const std::optional<PlannerState>& last, double duration, const Options::Values& options) {
        return Registered<Planner>::find(planner)(observed.view(), last.value_or(PlannerState{}),
                                                  duration, options);
      },
      "planner"_a, "view"_a, "last"_a, "duration"_a, "options"_a);

  module.def(
      "plan_with_foresight",
      [](const Observed& observed, int beam_width) {
        if (!observed.world->scene || !observed.world->goal_of(observed.slot))
          throw py::value_error("it needs a scene and a goal");
        return to_array(plan_with_foresight(observed.view(), beam_width));
      },
      "view"_a, "beam_width"_a);
}

}  // namespace lanewise
