// The planners. Each takes a view and what it remembers, and returns a Proposal.
#include "bindings/bindings.hpp"
#include "planning/planners.hpp"

namespace lanewise {

namespace {

template <auto planner>
Proposal propose(const Observed& observed, const std::optional<Recollection>& last, double duration,
                 std::optional<float> desired_speed, float time_headway, int horizon, int budget) {
  if (horizon < 1 || budget < 1) throw py::value_error("a search needs a horizon and a budget");
  const Preferences preferences{desired_speed.value_or(kInfinity), time_headway, horizon};
  return planner(observed.view(), last.value_or(Recollection{}), duration, preferences, budget);
}

}  // namespace

void bind_planning(py::module_& module) {
  py::class_<Recollection>(module, "Recollection")
      .def("__deepcopy__", [](Recollection copy, const py::object&) { return copy; }, "memo"_a);

  py::class_<Proposal>(module, "Proposal")
      .def_property_readonly("trajectory",
                             [](const Proposal& self) { return to_array(self.trajectory); })
      .def_readonly("command", &Proposal::command, py::return_value_policy::copy)
      .def_readonly("recollection", &Proposal::recollection, py::return_value_policy::copy);

  module.def("plan_by_lattice", propose<plan_by_lattice>, "view"_a, "last"_a, "duration"_a,
             "desired_speed"_a, "time_headway"_a, "horizon"_a, "beam_width"_a);
  module.def("plan_by_tree", propose<plan_by_tree>, "view"_a, "last"_a, "duration"_a,
             "desired_speed"_a, "time_headway"_a, "horizon"_a, "iterations"_a);
}

}  // namespace lanewise
