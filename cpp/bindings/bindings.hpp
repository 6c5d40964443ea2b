// What the files of the extension module share. The module is private to the Python package.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>

#include "simulation/handover.hpp"
#include "simulation/step.hpp"

namespace lanewise {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// An argument that may be None.
template <class T>
using Optional = std::optional<std::shared_ptr<T>>;

// A new array with the values of `items`, each a struct of doubles.
template <class Item>
py::array_t<double> to_array(const std::vector<Item>& items) {
  constexpr py::ssize_t kColumns = sizeof(Item) / sizeof(double);
  return py::array_t<double>({std::ssize(items), kColumns},
                             reinterpret_cast<const double*>(items.data()));
}

inline py::array_t<double> to_array(const State& state) {
  return py::array_t<double>(5, &state.time);
}

// The rows of a two-dimensional array, as structs of doubles.
template <class Item>
std::span<const Item> rows_of(const Array<double>& array) {
  constexpr py::ssize_t kColumns = sizeof(Item) / sizeof(double);
  if (array.ndim() != 2 || array.shape(1) != kColumns) {
    throw py::value_error("expected an array of shape (n, " + std::to_string(kColumns) + ")");
  }
  return {reinterpret_cast<const Item*>(array.data()), static_cast<std::size_t>(array.shape(0))};
}

template <class T>
std::span<const T> values_of(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

using Pair = std::pair<float, float>;
inline Range range(Pair ends) { return {ends.first, ends.second}; }
inline std::optional<Range> range(std::optional<Pair> ends) {
  return ends ? std::optional(range(*ends)) : std::nullopt;
}

using Dimensions = std::array<double, 4>;  // Body's fields, in order
inline Body to_body(const Dimensions& sizes) {
  const auto metres = [&](int field) { return static_cast<float>(sizes[field]); };
  return {metres(0), metres(1), metres(2), metres(3)};
}

inline Dimensions to_dimensions(const Body& body) {
  return {body.length, body.width, body.rear_overhang, body.wheelbase};
}

// The likeliest kind of a road user whose file or host names none. Sizes are in metres.
inline Kind kind_of_size(double length, double width) {
  constexpr double kNarrowestCar = 1.2, kShortestLorry = 7, kShortestBicycle = 1.2;
  if (width < kNarrowestCar) return length < kShortestBicycle ? Kind::kPedestrian : Kind::kBicycle;
  return length < kShortestLorry ? Kind::kCar : Kind::kLorry;
}

inline RoadUserType to_type(const std::optional<std::string>& kind, const Dimensions& body) {
  if (!kind) return {kind_of_size(body[0], body[1]), to_body(body)};
  const auto found = std::ranges::find(kKindNames, *kind);
  if (found == kKindNames.end()) throw py::value_error("there is no kind '" + *kind + "'");
  return {static_cast<Kind>(found - kKindNames.begin()), to_body(body)};
}

inline Place place_on(const Map& map, double lane, double s) {
  if (!(lane >= 0 && lane < map.lane_count() && std::isfinite(s)))
    throw py::value_error("no such place");
  return {static_cast<int>(lane), static_cast<float>(s)};
}

// Rows of a lane's index and s.
inline std::vector<Place> places_on(const Map& map, const Array<double>& array) {
  std::vector<Place> places;
  for (const auto [lane, s] : rows_of<std::array<double, 2>>(array)) {
    places.push_back(place_on(map, lane, s));
  }
  return places;
}

// Python knows vehicles by id, and never sees a slot.
inline int slot_of(const World& world, std::int64_t id) {
  if (const int slot = world.users.find(id); slot != kNone) return slot;
  throw py::key_error("there is no vehicle " + std::to_string(id) + " in the world");
}

// The slot of a vehicle that the caller drives from now on.
inline int taken_over(World& world, std::int64_t id) {
  const int slot = slot_of(world, id);
  take_over(world, slot);
  return slot;
}

using Trajectories = std::vector<std::pair<std::int64_t, Array<double>>>;  // with vehicle ids

// Puts the vehicles under their trajectories, which have to outlive the plans.
inline std::vector<Plan> hand_over(World& world, const Trajectories& trajectories) {
  std::vector<Plan> plans;
  for (const auto& [id, rows] : trajectories)
    plans.push_back({taken_over(world, id), rows_of<State>(rows)});
  for (const Plan& plan : plans) world.users.set_command(plan.slot, {Control::kTrajectory});
  return plans;
}

[[noreturn]] inline void refuse_pickling(const py::object&) {
  throw py::type_error(
      "a running world cannot be pickled. Use copy.deepcopy, or keep its scenario, seed and "
      "actions, which give the same episode again");
}

// A View that keeps its world alive.
struct Observed {
  std::shared_ptr<const World> world;
  int slot;
  Command command;

  View view() const { return {*world, slot, command}; }
};

void bind_map(py::module_& module);
void bind_driving(py::module_& module);
void bind_script(py::module_& module);
void bind_traffic(py::module_& module);
void bind_measuring(py::module_& module);
void bind_world(py::module_& module);
void bind_observed(py::module_& module);
void bind_agent_parts(py::module_& module);
void bind_agent(py::module_& module);
void bind_scene(py::module_& module);
void bind_batch(py::module_& module);
void bind_learning(py::module_& module);
void bind_planning(py::module_& module);

}  // namespace lanewise
