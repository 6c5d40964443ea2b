// Meters, and the test of whether a car could follow a trajectory.
#include "batch/learned_traffic.hpp"
#include "bindings/bindings.hpp"
#include "measuring/feasibility.hpp"

namespace lanewise {

void bind_measuring(py::module_& module) {
  py::class_<Rss>(module, "Rss")
      .def(py::init<float, float, float, float, float, float, float, float, float>(),
           "response_time"_a, "others_response_time"_a, "max_acceleration"_a, "min_braking"_a,
           "max_braking"_a, "min_correct_braking"_a, "lateral_acceleration"_a, "lateral_braking"_a,
           "lateral_margin"_a);

  py::class_<Meter, std::shared_ptr<Meter>>(module, "Meter")
      .def(
          py::init([](const World& start, const Rss& rss) { return Meter(start, start.ego, rss); }),
          "start"_a, "rss"_a)
      .def_property_readonly("steps", &Meter::steps)
      .def("metrics", &Meter::metrics)
      .def(
          "witness",
          [](Meter& meter, World& world, int outcome) {
            meter.measure_hosted(world, static_cast<Outcome>(outcome));
          },
          "world"_a, "outcome"_a)
      .def(
          "step",
          [](Meter& meter, World& world, double duration, const Trajectories& trajectories) {
            step_with_traffic(world, duration, hand_over(world, trajectories), &meter);
          },
          "world"_a, "duration"_a, "trajectories"_a);

  module.def(
      "infeasibility_of",
      [](const Array<double>& trajectory, double duration, double wheelbase) {
        return infeasibility_of(rows_of<State>(trajectory), duration, wheelbase);
      },
      "trajectory"_a, "duration"_a, "wheelbase"_a);
}

}  // namespace lanewise
