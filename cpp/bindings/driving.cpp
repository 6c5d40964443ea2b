// Drivers, commands and traffic recipes: plain values.
#include <bit>

#include "bindings/bindings.hpp"
#include "simulation/spawning.hpp"

namespace lanewise {

namespace {

using Pair = std::pair<float, float>;

Range range(Pair ends) { return {ends.first, ends.second}; }

void bind_driver(py::module_& module) {
  py::enum_<LanePolicy>(module, "LanePolicy")
      .value("KEEP", LanePolicy::kKeep)
      .value("MOBIL", LanePolicy::kMobil)
      .value("GAP_MERGE", LanePolicy::kGapMerge);

  const LaneChanging usual;
  py::class_<Driver>(module, "Driver")
      .def(py::init([](LanePolicy policy, std::optional<float> desired_speed, float time_headway,
                       float minimum_gap, float max_acceleration, float comfortable_braking,
                       float politeness, float threshold, float safe_braking) {
             return Driver{{desired_speed.value_or(kInfinity), time_headway, minimum_gap,
                            max_acceleration, comfortable_braking},
                           {policy, politeness, threshold, safe_braking}};
           }),
           "policy"_a, "desired_speed"_a, "time_headway"_a, "minimum_gap"_a, "max_acceleration"_a,
           "comfortable_braking"_a, "politeness"_a = usual.politeness,
           "threshold"_a = usual.threshold, "safe_braking"_a = usual.safe_braking);

  py::class_<Command>(module, "Command")
      .def(py::init([](float acceleration) { return Command{Control::kTracking, acceleration}; }),
           "acceleration"_a = 0)
      .def_readonly("lane_shift", &Command::lane_shift)
      .def("__deepcopy__", [](Command command, const py::object&) { return command; }, "memo"_a);
}

void bind_traffic(py::module_& module) {
  py::class_<DriverRanges>(module, "DriverRanges")
      .def(py::init([](Pair desired_speed, Pair time_headway, Pair minimum_gap,
                       Pair max_acceleration, Pair comfortable_braking, Pair politeness,
                       Pair threshold, Pair safe_braking, float yielding_share) {
             return DriverRanges{
                 range(desired_speed),    range(time_headway),        range(minimum_gap),
                 range(max_acceleration), range(comfortable_braking), range(politeness),
                 range(threshold),        range(safe_braking),        yielding_share};
           }),
           "desired_speed"_a, "time_headway"_a, "minimum_gap"_a, "max_acceleration"_a,
           "comfortable_braking"_a, "politeness"_a, "threshold"_a, "safe_braking"_a,
           "yielding_share"_a);

  py::class_<Platoon>(module, "Platoon")
      .def(py::init<int, float, float, int, bool, std::optional<float>>(), "lane"_a, "start"_a,
           "end"_a, "count"_a, "may_hold_ego"_a, "ego_s"_a = py::none());

  py::class_<Traffic, std::shared_ptr<Traffic>>(module, "Traffic")
      .def(py::init([](std::vector<Platoon> platoons, Pair spacing, Pair speed,
                       const DriverRanges& drivers, std::optional<Pair> window) {
             Traffic traffic{std::move(platoons), range(spacing), range(speed), drivers, {}};
             if (window) traffic.window = {window->first, window->second};
             return traffic;
           }),
           "platoons"_a, "spacing"_a, "speed"_a, "drivers"_a, "window"_a = py::none());
}

}  // namespace

void bind_driving(py::module_& module) {
  bind_driver(module);
  bind_traffic(module);

  const Body car;
  module.attr("CAR") = std::array{car.length, car.width, car.rear_overhang, car.wheelbase};
  module.attr("SPAWN_REACTION") = kSpawnReaction;
  module.attr("TIME_TOLERANCE") = kTimeTolerance;
  module.def("next_episode_seed", py::vectorize(next_episode_seed), "seed"_a);
  module.def(
      "single_track",
      [](std::array<double, 5> start, double acceleration, double steering, double duration,
         double wheelbase) {
        return to_array(
            single_track(std::bit_cast<State>(start), acceleration, steering, duration, wheelbase));
      },
      "state"_a, "acceleration"_a, "steering"_a, "duration"_a, "wheelbase"_a);
}

}  // namespace lanewise
