// The parts of a scenario's recipe. Places are arrays (n, 2) of lane indices and s.
#include <bit>

#include "bindings/bindings.hpp"
#include "simulation/episode.hpp"
#include "simulation/judging.hpp"
#include "simulation/self_play.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

Recorded make_recorded(const Map& map, std::int64_t id, const Dimensions& body,
                       const Array<double>& states, int route, const std::string& kind) {
  Recorded made{{}, id, to_type(kind, body), route};
  for (const State& state : rows_of<State>(states))
    made.extend(state.time, checked_motion(map, state, id));
  if (made.frames.empty()) throw py::value_error("a recorded vehicle needs a state");
  return made;
}

void bind_vehicles(py::module_& module) {
  py::class_<DriverRanges>(module, "DriverRanges")
      .def(py::init([](std::optional<Pair> desired_speed, Pair limit_share, Pair time_headway,
                       Pair minimum_gap, Pair max_acceleration, Pair comfortable_braking,
                       Pair politeness, Pair threshold, Pair safe_braking, float yielding_share) {
             return DriverRanges{range(desired_speed),    range(limit_share),
                                 range(time_headway),     range(minimum_gap),
                                 range(max_acceleration), range(comfortable_braking),
                                 range(politeness),       range(threshold),
                                 range(safe_braking),     yielding_share};
           }),
           "desired_speed"_a, "limit_share"_a, "time_headway"_a, "minimum_gap"_a,
           "max_acceleration"_a, "comfortable_braking"_a, "politeness"_a, "threshold"_a,
           "safe_braking"_a, "yielding_share"_a);

  py::class_<VehicleClass>(module, "VehicleClass")
      .def(py::init([](const std::string& kind, const Dimensions& body, float acceleration,
                       float braking, Pair top_speed, const DriverRanges& drivers) {
             RoadUserType type = to_type(kind, body);
             type.limits.acceleration = acceleration;
             type.limits.braking = braking;
             return VehicleClass{type, range(top_speed), drivers};
           }),
           "kind"_a, "body"_a, "acceleration"_a, "braking"_a, "top_speed"_a, "drivers"_a);

  py::class_<People>(module, "People")
      .def(py::init([](const Map& map, int count, const Array<double>& other_places,
                       float share_elsewhere) {
             People people{count, {}, share_elsewhere};
             for (const auto [x, y, to_x, to_y] : rows_of<std::array<double, 4>>(other_places))
               people.other_places.push_back({map.to_local(x, y), map.to_local(to_x, to_y)});
             return people;
           }),
           "map"_a, "count"_a, "other_places"_a, "share_elsewhere"_a);

  py::class_<Slowdown>(module, "Slowdown")
      .def(py::init([](const Map& map, MapPoint point, float radius, float speed, double until) {
             return Slowdown{map.to_local(point[0], point[1]), radius, speed, until};
           }),
           "map"_a, "point"_a, "radius"_a, "speed"_a, "until"_a);

  py::class_<Incidents>(module, "Incidents")
      .def(py::init<float, float, float, std::vector<Slowdown>>(), "hard_braking"_a,
           "inattention"_a, "hesitation"_a = 0, "slowdowns"_a = std::vector<Slowdown>());

  py::class_<Platoon>(module, "Platoon")
      .def(py::init([](int lane, float from, float to, int count, bool may_hold_ego,
                       std::optional<float> ego_s, std::optional<Pair> speed, bool has_inflow,
                       std::vector<int> routes, std::optional<Pair> spacing, Mix mix,
                       int ego_leader) {
             return Platoon{lane,           from,           to,
                            count,          may_hold_ego,   ego_s,
                            range(speed),   has_inflow,     std::move(routes),
                            range(spacing), std::move(mix), ego_leader};
           }),
           "lane"_a, "start"_a, "end"_a, "count"_a, "may_hold_ego"_a = false,
           "ego_s"_a = py::none(), "speed"_a = py::none(), "has_inflow"_a = false,
           "routes"_a = std::vector<int>(), "spacing"_a = py::none(), "mix"_a = py::tuple(),
           "ego_leader"_a = kNone);

  py::class_<Parking>(module, "Parking")
      .def(py::init([](int lane, float from, float to, Pair spacing, Pair offset) {
             return Parking{lane, from, to, range(spacing), range(offset)};
           }),
           "lane"_a, "start"_a, "end"_a, "spacing"_a, "offset"_a);

  py::class_<Scatter>(module, "Scatter")
      .def(py::init([](const Map& map, int count, const Array<double>& places,
                       const Array<double>& entries, Mix mix) {
             return Scatter{count, places_on(map, places), places_on(map, entries), std::move(mix)};
           }),
           "map"_a, "count"_a, "places"_a, "entries"_a, "mix"_a = py::tuple());

  py::class_<Placed>(module, "Placed")
      .def(py::init([](const Map& map, std::int64_t id, const Dimensions& body,
                       std::array<double, 5> state, std::variant<Driver, Command> control,
                       const std::optional<std::string>& kind) {
             const Driver* driver = std::get_if<Driver>(&control);
             return Placed{id, to_type(kind, body),
                           checked_motion(map, std::bit_cast<State>(state), id),
                           driver ? Command{Control::kDriver} : std::get<Command>(control),
                           driver ? *driver : Driver()};
           }),
           "map"_a, "id"_a, "body"_a, "state"_a, "control"_a, "kind"_a = py::none())
      .def(
          "is_on_road",
          [](const Placed& placed, std::shared_ptr<Map> map) {
            World world(std::move(map), 1);
            world.users.add(0, placed.id, placed.type, placed.start);
            put_in_lane(world, 0,
                        world.map->locate(world.users.position(0), world.users.direction(0)));
            return !has_left_road(world, 0);
          },
          "map"_a);

  py::class_<Recorded>(module, "Recorded")
      .def(py::init(&make_recorded), "map"_a, "id"_a, "body"_a, "states"_a, "route"_a, "kind"_a);

  module.def(
      "kind_of_size",
      [](double length, double width) {
        return kKindNames[static_cast<int>(kind_of_size(length, width))];
      },
      "length"_a, "width"_a);
}

}  // namespace

void bind_traffic(py::module_& module) {
  bind_vehicles(module);

  py::class_<Trip>(module, "Trip")
      .def(py::init([](std::optional<std::shared_ptr<Goal>> goal, double time_limit,
                       std::optional<Placed> ego, std::optional<Array<double>> starts,
                       double recording_start) {
             Trip trip{goal.value_or(nullptr), time_limit, ego, {}, recording_start};
             if (starts) trip.starts = places_on(goal.value()->map(), *starts);
             return trip;
           }),
           "goal"_a, "time_limit"_a, "ego"_a = py::none(), "starts"_a = py::none(),
           "recording_start"_a = 0);

  py::class_<Traffic, std::shared_ptr<Traffic>>(module, "Traffic")
      .def(py::init([](std::vector<Trip> trips, Pair spacing, Pair speed,
                       const DriverRanges& drivers, std::vector<Platoon> platoons,
                       std::optional<Pair> window, std::vector<Parking> parking,
                       std::optional<Scatter> scatter, std::vector<Placed> placed,
                       std::vector<Recorded> recorded, bool is_reactive,
                       const std::vector<std::shared_ptr<Goal>>& routes, bool has_classic_rules,
                       std::vector<VehicleClass> classes, std::optional<People> people,
                       std::optional<Incidents> incidents, float slow_side_bias,
                       Optional<script::Script> script) {
             return Traffic{
                 std::move(trips),
                 std::move(platoons),
                 range(spacing),
                 range(speed),
                 drivers,
                 window ? std::optional(Window{window->first, window->second}) : std::nullopt,
                 std::move(parking),
                 scatter.value_or(Scatter()),
                 std::move(placed),
                 {std::move(recorded), is_reactive},
                 {routes.begin(), routes.end()},
                 has_classic_rules,
                 std::move(classes),
                 people.value_or(People()),
                 incidents.value_or(Incidents()),
                 slow_side_bias,
                 script.value_or(nullptr)};
           }),
           "trips"_a, "spacing"_a, "speed"_a, "drivers"_a, "platoons"_a = py::tuple(),
           "window"_a = py::none(), "parking"_a = py::tuple(), "scatter"_a = py::none(),
           "placed"_a = py::tuple(), "recorded"_a = py::tuple(), "is_reactive"_a = false,
           "routes"_a = py::tuple(), "has_classic_rules"_a = false, "classes"_a = py::tuple(),
           "people"_a = py::none(), "incidents"_a = py::none(), "slow_side_bias"_a = 0,
           "script"_a = py::none())
      .def("pinnable", pinnable)
      .def("generated_cars", generated_cars)
      .def("seats", seats_needed);

  module.attr("TRAITS") = kTraitNames;
  py::class_<Pinning>(module, "Pinning")
      .def(py::init<std::uint64_t, std::vector<Pinning::Group>>(), "seed"_a, "groups"_a);
}

}  // namespace lanewise
