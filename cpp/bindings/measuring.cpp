// Meters, and what becomes of a trajectory that a car has to follow.
#include "batch/learned_traffic.hpp"
#include "bindings/bindings.hpp"
#include "measuring/feasibility.hpp"
#include "rewards/monitor.hpp"
#include "simulation/plan_tracking.hpp"

namespace lanewise {

void bind_measuring(py::module_& module) {
  module.attr("MOST_TAILGATING") = kMostTailgating;
  module.attr("MOST_STRADDLING") = kMostStraddling;
  module.attr("MOST_FORCED_BRAKING") = kMostForcedBraking;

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
      .def("readings",
           [](const Meter& meter) {
             auto [metrics, events] = meter.readings();
             std::vector<std::tuple<double, const char*, std::int64_t, double>> rows;
             for (const auto& [time, kind, other, value] : events)
               rows.emplace_back(time, kind, other, value);
             return std::pair(std::move(metrics), std::move(rows));
           })
      .def(
          "witness",
          [](Meter& meter, World& world, int outcome, bool was_feasible) {
            meter.measure_hosted(world, static_cast<Outcome>(outcome), was_feasible);
          },
          "world"_a, "outcome"_a, "was_feasible"_a)
      .def(
          "step",
          [](Meter& meter, World& world, double duration, const Trajectories& trajectories) {
            step_with_traffic(world, duration, hand_over(world, trajectories), &meter);
          },
          "world"_a, "duration"_a, "trajectories"_a);

  module.def(
      "headway_of",
      [](const Observed& view) {
        return headway_of(*view.world, view.slot, view.world->users.speed[view.slot]);
      },
      "view"_a);

  module.def(
      "track_plan",
      [](const World& world, std::int64_t id, const Array<double>& plan, double duration) {
        return to_array(track_plan(world, slot_of(world, id), rows_of<State>(plan), duration));
      },
      "world"_a, "id"_a, "plan"_a, "duration"_a);

  module.def(
      "infeasibility_of",
      [](const Array<double>& trajectory, double duration, double wheelbase) {
        return infeasibility_of(rows_of<State>(trajectory), duration, wheelbase);
      },
      "trajectory"_a, "duration"_a, "wheelbase"_a);
}

}  // namespace lanewise
