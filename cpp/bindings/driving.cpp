// Drivers and commands: plain values.
#include <bit>

#include "bindings/bindings.hpp"
#include "simulation/spawning.hpp"

namespace lanewise {

namespace {

void bind_driver(py::module_& module) {
  py::enum_<LanePolicy>(module, "LanePolicy")
      .value("KEEP", LanePolicy::kKeep)
      .value("MOBIL", LanePolicy::kMobil)
      .value("GAP_MERGE", LanePolicy::kGapMerge);

  const LaneChanging usual;
  py::class_<Driver>(module, "Driver")
      .def(py::init([](LanePolicy policy, std::optional<float> desired_speed, float time_headway,
                       float minimum_gap, float max_acceleration, float comfortable_braking,
                       float politeness, float threshold, float safe_braking, bool is_careful) {
             return Driver{{desired_speed.value_or(kInfinity), time_headway, minimum_gap,
                            max_acceleration, comfortable_braking},
                           {policy, politeness, threshold, safe_braking, is_careful},
                           is_careful};
           }),
           "policy"_a, "desired_speed"_a, "time_headway"_a, "minimum_gap"_a, "max_acceleration"_a,
           "comfortable_braking"_a, "politeness"_a = usual.politeness,
           "threshold"_a = usual.threshold, "safe_braking"_a = usual.safe_braking,
           "is_careful"_a = false);

  py::class_<Command>(module, "Command")
      .def(py::init([](float acceleration, int lane_shift) {
             return Command{Control::kTracking, acceleration, 0, lane_shift};
           }),
           "acceleration"_a = 0, "lane_shift"_a = 0)
      .def_static("parked", [] { return Command{Control::kParked}; })
      .def_static("scripted", [] { return Command{Control::kScripted}; })
      .def_static(
          "along",
          [](const Array<double>& trajectory, double duration, double wheelbase,
             std::optional<Command> intent) {
            // A behavior's own command says more than its trajectory, but a driver's holds no
            // acceleration.
            if (intent && intent->control != Control::kDriver) return *intent;
            const auto states = rows_of<State>(trajectory);
            const Command fitted = controls_along(states, duration, wheelbase);
            if (!intent) return fitted;
            // A careful driver stands on the brake, or noise in the actions would let it creep.
            constexpr float kHolding = 1.5f;  // m/s^2
            const bool holds = intent->is_careful && states.back().speed == 0;
            intent->control = Control::kTracking;
            intent->acceleration =
                holds ? min(fitted.acceleration, -kHolding) : fitted.acceleration;
            return *intent;
          },
          "trajectory"_a, "duration"_a, "wheelbase"_a, "intent"_a)
      .def_readonly("acceleration", &Command::acceleration)
      .def_readonly("steering", &Command::steering)
      .def_readonly("lane_shift", &Command::lane_shift)
      .def_readonly("offset", &Command::offset)
      .def_property_readonly(
          "tracks_lane",
          [](const Command& command) { return command.control != Control::kSteering; })
      .def("__deepcopy__", [](Command command, const py::object&) { return command; }, "memo"_a);
}

}  // namespace

void bind_driving(py::module_& module) {
  bind_driver(module);

  const Body car;
  module.attr("CAR") = std::array{car.length, car.width, car.rear_overhang, car.wheelbase};
  const Body largest = kLargestVehicle;
  module.attr("LARGEST_VEHICLE") =
      std::array{largest.length, largest.width, largest.rear_overhang, largest.wheelbase};
  module.attr("KINDS") = kKindNames;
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
