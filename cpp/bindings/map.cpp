#include "bindings/bindings.hpp"

namespace lanewise {

namespace {

std::vector<MapPoint> points_of(const Array<double>& array) {
  const auto rows = rows_of<MapPoint>(array);
  return {rows.begin(), rows.end()};
}

Place checked(const Map& map, int lane, float s) {
  if (lane < 0 || lane >= map.lane_count() || !std::isfinite(s))
    throw py::value_error("no such place");
  return {lane, s};
}

}  // namespace

void bind_map(py::module_& module) {
  py::class_<LaneDescription>(module, "LaneDescription")
      .def(py::init([](const Array<double>& center, std::vector<double> width, float speed_limit,
                       std::vector<int> successors, int left, int right) {
             return LaneDescription{points_of(center),
                                    std::move(width),
                                    speed_limit,
                                    std::move(successors),
                                    left,
                                    right};
           }),
           "center"_a, "width"_a, "speed_limit"_a, "successors"_a, "left"_a, "right"_a);

  py::class_<Map, std::shared_ptr<Map>>(module, "Map")
      .def(py::init([](const std::vector<LaneDescription>& lanes,
                       const std::vector<Array<double>>& outline, MapPoint origin) {
             std::vector<std::vector<MapPoint>> rings;
             for (const auto& ring : outline) rings.push_back(points_of(ring));
             return std::make_shared<Map>(lanes, rings, origin);
           }),
           "lanes"_a, "outline"_a, "origin"_a)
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
            const auto [point, tangent] = map.pose(checked(map, lane, s));
            const auto [x, y] = map.to_map(point);
            return std::tuple(x, y, angle_of(tangent));
          },
          "lane"_a, "s"_a);

  py::class_<Goal, std::shared_ptr<Goal>>(module, "Goal")
      .def(py::init([](std::shared_ptr<Map> map,
                       const std::vector<std::tuple<int, float, float>>& parts) {
             std::vector<Goal::Section> sections;
             for (const auto& [lane, from, to] : parts) sections.push_back({lane, from, to});
             return std::make_shared<Goal>(std::move(map), sections);
           }),
           "map"_a, "sections"_a);
}

}  // namespace lanewise
