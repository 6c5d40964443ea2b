#include "bindings/bindings.hpp"
#include "simulation/spawning.hpp"

namespace lanewise {

namespace {

std::vector<MapPoint> points_of(const Array<double>& array) {
  const auto rows = rows_of<MapPoint>(array);
  return {rows.begin(), rows.end()};
}

Outline rings_of(const std::vector<Array<double>>& arrays) {
  Outline rings;
  for (const auto& ring : arrays) rings.push_back(points_of(ring));
  return rings;
}

std::vector<double> copy_of(const Array<double>& array) {
  return {array.data(), array.data() + array.size()};
}

std::vector<Range> ranges(const std::vector<Pair>& pairs) {
  std::vector<Range> all;
  for (const Pair& ends : pairs) all.push_back(range(ends));
  return all;
}

// Each as a tuple of its struct's fields, with numbers for the enums.
SignalDescription to_signals(
    const std::vector<std::tuple<int, float, int, int, int>>& stop_lines,
    const std::vector<std::tuple<MapPoint, MapPoint, float, int>>& crosswalks,
    const std::vector<std::pair<std::vector<std::pair<int, double>>, double>>& lights) {
  SignalDescription made;
  for (const auto& [lane, s, kind, toward, light] : stop_lines)
    made.stop_lines.push_back({lane, s, static_cast<StopKind>(kind), toward, light});
  for (const auto& [start, end, width, light] : crosswalks)
    made.crosswalks.push_back({start, end, width, light});
  for (const auto& [phases, offset] : lights) {
    std::vector<std::pair<LightState, double>> cycle;
    for (const auto& [state, seconds] : phases)
      cycle.emplace_back(static_cast<LightState>(state), seconds);
    made.lights.emplace_back(cycle, offset);
  }
  return made;
}

}  // namespace

void bind_map(py::module_& module) {
  py::class_<LaneDescription>(module, "LaneDescription")
      .def(py::init([](const Array<double>& center, const Array<double>& width,
                       const Array<double>& elevation, float speed_limit,
                       std::vector<int> successors, int left, int right, int priority,
                       std::vector<int> separated_from, const std::vector<Pair>& solid_left,
                       const std::vector<Pair>& solid_right) {
             return LaneDescription{points_of(center),
                                    copy_of(width),
                                    copy_of(elevation),
                                    speed_limit,
                                    std::move(successors),
                                    left,
                                    right,
                                    priority,
                                    std::move(separated_from),
                                    ranges(solid_left),
                                    ranges(solid_right)};
           }),
           "center"_a, "width"_a, "elevation"_a, "speed_limit"_a, "successors"_a, "left"_a,
           "right"_a, "priority"_a, "separated_from"_a, "solid_left"_a, "solid_right"_a);

  py::class_<SignalDescription>(module, "SignalDescription")
      .def(py::init(&to_signals), "stop_lines"_a, "crosswalks"_a, "lights"_a);

  py::class_<Map, std::shared_ptr<Map>>(module, "Map")
      .def(py::init([](const std::vector<LaneDescription>& lanes, const SignalDescription& signals,
                       const std::vector<Array<double>>& outline, MapPoint origin,
                       std::optional<py::function> widen, bool has_heavy_traffic) {
             const Widen call = [&](const std::vector<MapPoint>& corners) {
               return rings_of((*widen)(to_array(corners)).cast<std::vector<Array<double>>>());
             };
             return std::make_shared<Map>(lanes, rings_of(outline), origin, widen ? call : Widen(),
                                          signals, has_heavy_traffic);
           }),
           "lanes"_a, "signals"_a, "outline"_a, "origin"_a, "widen"_a, "has_heavy_traffic"_a)
      .def("widened_lanes", &Map::widened_lanes)
      .def(
          "project",
          [](const Map& map, double x, double y, std::optional<double> heading) {
            const State state{0, x, y, heading.value_or(0), 0};
            if (const std::string fault = fault_in(map, state); !fault.empty()) {
              throw py::value_error("the point to project " + fault);
            }
            std::optional<Vector> direction;
            if (heading) direction = direction_of(to_motion(map, state).heading);
            const auto [place, offset, tangent] = map.locate(map.to_local(x, y), direction);
            return std::tuple(place.lane, place.s, offset, angle_of(tangent));
          },
          "x"_a, "y"_a, "heading"_a)
      .def(
          "pose",
          [](const Map& map, int lane, float s) {
            const auto [point, tangent] = map.pose(place_on(map, lane, s));
            const auto [x, y] = map.to_map(point);
            return std::tuple(x, y, angle_of(tangent));
          },
          "lane"_a, "s"_a)

      .def("free_places", [](const Map& map) {
        // Rows of the lane's index, s, x and y.
        std::vector<std::array<double, 4>> rows;
        for (const Place place : free_places(map)) {
          const auto [x, y] = map.to_map(map.station(place).point);
          rows.push_back({static_cast<double>(place.lane), place.s, x, y});
        }
        return to_array(rows);
      });

  py::class_<Goal::Arrival>(module, "Arrival")
      .def(py::init([](const Map& map, std::optional<Pair> time, std::optional<Pair> speed,
                       std::optional<Pair> heading,
                       std::optional<std::vector<Array<double>>> outline, bool is_anywhere,
                       double period) {
             Goal::Arrival arrival;
             arrival.is_anywhere = is_anywhere;
             arrival.period = period;
             arrival.time = range(time).value_or(arrival.time);
             arrival.speed = range(speed).value_or(arrival.speed);
             arrival.heading = range(heading);
             if (outline) arrival.area = map.edges_of(rings_of(*outline));
             return arrival;
           }),
           "map"_a, "time"_a = py::none(), "speed"_a = py::none(), "heading"_a = py::none(),
           "outline"_a = py::none(), "is_anywhere"_a = false, "period"_a = 0);

  py::class_<Goal, std::shared_ptr<Goal>>(module, "Goal")
      .def(py::init(
               [](std::shared_ptr<Map> map, const std::vector<std::tuple<int, float, float>>& parts,
                  std::vector<Goal::Arrival> arrivals, const std::vector<int>& via, float horizon) {
                 std::vector<Goal::Section> sections;
                 for (const auto& [lane, from, to] : parts) sections.push_back({lane, from, to});
                 return std::make_shared<Goal>(std::move(map), sections, std::move(arrivals), via,
                                               horizon);
               }),
           "map"_a, "sections"_a, "arrivals"_a, "via"_a = py::tuple(), "horizon"_a = kInfinity)
      .def(
          "is_reached",
          [](const Goal& goal, double time, double x, double y, float heading, float speed) {
            // By a body's centre, in a goal that needs no section.
            const Box body{goal.map().to_local(x, y), direction_of(heading), 0, 0};
            return goal.is_reached(false, body, speed, time);
          },
          "time"_a, "x"_a, "y"_a, "heading"_a, "speed"_a)
      .def("sections",
           [](const Goal& goal) {
             std::vector<std::tuple<int, float, float>> parts;
             for (const auto [lane, from, to] : goal.sections()) parts.emplace_back(lane, from, to);
             return parts;
           })
      .def(
          "easy_distances",
          [](const Goal& goal, const Array<double>& places) {
            // Infinite unless the way is an easy one.
            std::vector<double> distances;
            for (const Place place : places_on(goal.map(), places)) {
              distances.push_back(goal.is_easy(place) ? goal.distance(place) : kInfinity);
            }
            return py::array_t<double>(std::ssize(distances), distances.data());
          },
          "places"_a);
}

}  // namespace lanewise
