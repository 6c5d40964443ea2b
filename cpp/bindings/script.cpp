// The parts of a script. Python gives points in the map's coordinates.
#include "bindings/bindings.hpp"

namespace lanewise {

namespace {

using namespace script;

// The values are numbered from 0 in the order of their names.
template <class Enum>
void bind_enum(py::module_& module, const char* name, std::initializer_list<const char*> values) {
  py::enum_<Enum> bound(module, name);
  for (int number = 0; const char* value : values) bound.value(value, static_cast<Enum>(number++));
}

void bind_enums(py::module_& module) {
  bind_enum<Axes>(module, "Axes", {"MAP", "ACTOR", "ROAD"});
  bind_enum<Transition::Shape>(module, "Shape", {"STEP", "LINEAR", "CUBIC", "SINUSOIDAL"});
  bind_enum<Transition::Measure>(module, "Measure", {"TIME", "DISTANCE", "RATE", "ACCELERATION"});
  bind_enum<FollowCourse::Timing>(module, "Timing", {"NONE", "ABSOLUTE", "RELATIVE"});
  bind_enum<Quantity>(module, "Quantity",
                      {"TIME", "VARIABLE", "PHASE", "CHANGE", "DISTANCE", "LEAD", "HEADWAY",
                       "TIME_TO_COLLISION", "SPEED", "ACCELERATION", "HEADING_ERROR", "TRAVELLED",
                       "STANDING", "AT_END_OF_ROAD", "OFF_ROAD"});
  bind_enum<Rule>(module, "Rule", {"LESS", "AT_MOST", "EQUAL", "UNEQUAL", "AT_LEAST", "GREATER"});
  bind_enum<Direction>(module, "Direction", {"ALONG", "ACROSS", "STRAIGHT"});
  bind_enum<Edge>(module, "Edge", {"ANY", "RISING", "FALLING", "EITHER"});
  bind_enum<Phase>(module, "Phase", {"STANDBY", "RUNNING", "COMPLETE"});
  bind_enum<Change>(module, "Change", {"START", "END", "STOP", "SKIP"});
  bind_enum<Priority>(module, "Priority", {"PARALLEL", "OVERRIDE", "SKIP"});
}

void bind_values(py::module_& module) {
  py::class_<Position>(module, "Position")
      .def_static(
          "on_map",
          [](const Map& map, double x, double y, float heading) {
            return Position{kNone, Axes::kMap, map.to_local(x, y), {}, heading};
          },
          "map"_a, "x"_a, "y"_a, "heading"_a = 0)
      .def(py::init([](int actor, Axes axes, float x, float y, std::optional<int> lanes,
                       float heading, Axes heading_axes) {
             return Position{actor, axes, {x, y}, lanes, heading, heading_axes};
           }),
           "actor"_a, py::arg_v("axes", Axes::kActor, "Axes.ACTOR"), "x"_a = 0, "y"_a = 0,
           "lanes"_a = py::none(), "heading"_a = 0,
           py::arg_v("heading_axes", Axes::kActor, "Axes.ACTOR"));

  py::class_<Transition>(module, "Transition")
      .def(py::init<Transition::Shape, Transition::Measure, float>(), "shape"_a, "measure"_a,
           "value"_a);

  py::class_<Speed>(module, "Speed")
      .def(py::init<float, int, float>(), "value"_a, "actor"_a = kNone, "factor"_a = 1);
}

void bind_script_actions(py::module_& module) {
  py::class_<ChangeSpeed>(module, "ChangeSpeed")
      .def(py::init<Speed, Transition, bool, float, float>(), "target"_a, "transition"_a,
           "is_continuous"_a = false, "acceleration"_a = kInfinity, "braking"_a = kInfinity);

  py::class_<MoveSideways>(module, "MoveSideways")
      .def(py::init([](Transition transition, std::vector<int> lanes, int lane_of, int shift,
                       float offset, int offset_of, bool is_continuous) {
             return MoveSideways{std::move(lanes), lane_of,    shift,        offset,
                                 offset_of,        transition, is_continuous};
           }),
           "transition"_a, "lanes"_a = py::tuple(), "lane_of"_a = kNone, "shift"_a = 0,
           "offset"_a = 0, "offset_of"_a = kNone, "is_continuous"_a = false);

  py::class_<FollowCourse>(module, "FollowCourse")
      .def(py::init([](const Array<double>& states, Position origin, float start,
                       FollowCourse::Timing timing) {
             auto course = std::make_shared<Course>();
             for (const auto [time, x, y, heading, speed] : rows_of<State>(states)) {
               const auto single = [](double value) { return static_cast<float>(value); };
               course->extend(time, {single(x), single(y), single(heading), single(speed)});
             }
             if (course->frames.empty()) throw py::value_error("a course needs a state");
             return FollowCourse{std::move(course), origin, start, timing};
           }),
           "states"_a, "origin"_a, "start"_a = 0,
           py::arg_v("timing", FollowCourse::Timing::kNone, "Timing.NONE"));

  py::class_<Teleport>(module, "Teleport").def(py::init<Position>(), "to"_a);
  py::class_<Remove>(module, "Remove").def(py::init());
  py::class_<TakeRoute>(module, "TakeRoute").def(py::init<std::shared_ptr<Goal>>(), "goal"_a);

  py::class_<KeepGap>(module, "KeepGap")
      .def(py::init<int, float, float, bool, int, float, float, float, bool>(), "actor"_a,
           "distance"_a, "headway"_a, "is_between_bodies"_a, "side"_a, "acceleration"_a,
           "braking"_a, "top_speed"_a, "is_continuous"_a);

  py::class_<Synchronise>(module, "Synchronise")
      .def(py::init<int, Position, Position, std::optional<Speed>, float, float, float, float>(),
           "actor"_a, "own"_a, "other"_a, "final_speed"_a, "steady_distance"_a, "steady_time"_a,
           "own_tolerance"_a, "other_tolerance"_a);

  py::class_<SetVariable>(module, "SetVariable")
      .def(py::init<int, double, double>(), "variable"_a, "value"_a, "factor"_a = 0);
}

}  // namespace

void bind_script(py::module_& module) {
  bind_enums(module);
  bind_values(module);
  bind_script_actions(module);

  py::class_<Condition>(module, "Condition")
      .def(py::init([](Quantity quantity, Rule rule, double value, std::vector<int> subjects,
                       bool needs_all, int detail, int other, std::optional<Position> position,
                       bool is_between_bodies, Axes axes, Direction direction, Edge edge,
                       double delay) {
             return Condition{quantity,
                              rule,
                              value,
                              std::move(subjects),
                              needs_all,
                              detail,
                              other,
                              position.value_or(Position{}),
                              is_between_bodies,
                              axes,
                              direction,
                              edge,
                              delay};
           }),
           "quantity"_a, "rule"_a, "value"_a, "subjects"_a = std::vector{0}, "needs_all"_a = false,
           "detail"_a = 0, "other"_a = kNone, "position"_a = py::none(),
           "is_between_bodies"_a = false, py::arg_v("axes", Axes::kActor, "Axes.ACTOR"),
           py::arg_v("direction", Direction::kStraight, "Direction.STRAIGHT"),
           py::arg_v("edge", Edge::kAny, "Edge.ANY"), "delay"_a = 0);

  py::class_<Element>(module, "Element")
      .def(py::init<int, int, Trigger, Trigger, int, Priority, int, Action>(), "parent"_a, "end"_a,
           "start"_a, "stop"_a, "most_runs"_a, "priority"_a, "actor"_a, "action"_a);

  py::class_<Script, std::shared_ptr<Script>>(module, "Script")
      .def(py::init<std::vector<Element>, std::vector<Condition>, std::vector<double>,
                    std::vector<int>, std::vector<int>, bool>(),
           "elements"_a, "conditions"_a, "variables"_a, "absent"_a, "reversed_lanes"_a,
           "stops_at_end_of_road"_a);
}

}  // namespace lanewise
