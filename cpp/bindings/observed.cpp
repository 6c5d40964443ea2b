// The queries behind ObservedWorld. A `shift` counts lanes to the left of the vehicle's own.
#include "bindings/bindings.hpp"
#include "simulation/noise.hpp"
#include "simulation/predicted_states.hpp"
#include "simulation/prediction.hpp"
#include "simulation/replay.hpp"
#include "simulation/sensing.hpp"
#include "simulation/state_log.hpp"
#include "world/corridor.hpp"
#include "world/localisation.hpp"
#include "world/reference_path.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

using Sighted = std::optional<std::tuple<std::int64_t, float, float>>;  // id, gap, speed

Place own_place(const Observed& self) { return self.world->users.place(self.slot); }

Place place_at(const Observed& self, int shift) {
  return self.world->map->shifted(own_place(self), shift).place;
}

Sighted neighbour(const Observed& self, int shift, bool ahead) {
  const Place place = place_at(self, shift);
  if (!place) return {};
  const Corridor corridor(*self.world, self.slot, place, kVisible);
  const Neighbour found = ahead ? corridor.leader() : corridor.follower();
  if (!found) return {};
  return std::tuple(self.world->users.id[found.slot], found.gap,
                    self.world->users.speed[found.slot]);
}

py::array_t<double> to_frenet(const Observed& self, const Array<double>& points) {
  std::vector<MapPoint> result;
  for (const auto [x, y] : rows_of<MapPoint>(points)) {
    const Vector found = to_corridor(*self.world, self.slot, self.world->map->to_local(x, y));
    result.push_back({found.x, found.y});
  }
  return to_array(result);
}

py::array_t<double> from_frenet(const Observed& self, const Array<double>& points) {
  std::vector<std::array<double, 3>> result;
  for (const auto [ahead, offset] : rows_of<MapPoint>(points)) {
    const Place place =
        place_along(*self.world, self.slot, own_place(self), static_cast<float>(ahead));
    const auto [point, tangent] = self.world->map->pose(place, static_cast<float>(offset));
    const auto [x, y] = self.world->map->to_map(point);
    result.push_back({x, y, angle_of(tangent)});
  }
  return to_array(result);
}

Optional<const Goal> goal_of(const Observed& self) {
  const Goal* const goal = self.world->goal_of(self.slot);
  return goal ? std::optional(goal->shared_from_this()) : std::nullopt;
}

// Empty unless the vehicle is in the recording. Beyond its end it goes straight on.
py::array_t<double> recorded_states(const Observed& self, const Array<double>& times) {
  const World& world = *self.world;
  std::vector<State> states;
  if (!world.scene) return to_array(states);
  const auto& all = world.traffic().recording.vehicles;
  const auto own = std::ranges::find(all, world.users.id[self.slot], &Recorded::id);
  for (const double time : own == all.end() ? std::span<const double>() : values_of(times)) {
    const Frame frame = own->frame_at(&Frame::time, recording_time(world, time));
    const auto beyond = static_cast<float>(max(recording_time(world, time) - frame.time, 0.0));
    const auto [x, y, heading, speed] = along_arc(frame.motion, 0.0f, frame.motion.speed * beyond);
    const MapPoint point = world.map->to_map({x, y});
    states.push_back({time, point[0], point[1], heading, speed});
  }
  return to_array(states);
}

// `hints` are rows of a lane's index, which is negative for none, and s.
SensedTraffic to_traffic(std::shared_ptr<Map> map, const std::vector<std::int64_t>& ids,
                         const Array<double>& states, const Array<double>& bodies,
                         const std::vector<std::optional<std::string>>& kinds,
                         const Array<double>& hints, const std::vector<int>& unseen,
                         const std::vector<std::pair<int, int>>& lights) {
  const auto state_rows = rows_of<State>(states);
  const auto body_rows = rows_of<Dimensions>(bodies);
  const auto hint_rows = rows_of<std::array<double, 2>>(hints);
  if (state_rows.size() != ids.size() || body_rows.size() != ids.size() ||
      hint_rows.size() != ids.size() || kinds.size() != ids.size()) {
    throw py::value_error("each vehicle needs an id, a state, a body, a kind and a hint");
  }
  std::vector<SensedUser> users;
  for (std::size_t k = 0; k < ids.size(); ++k) {
    const auto [lane, s] = hint_rows[k];
    users.push_back({ids[k], state_rows[k], to_type(kinds[k], body_rows[k]),
                     lane < 0 ? Place{} : place_on(*map, lane, s)});
  }
  for (int row : unseen) users.at(row).is_seen_by_others = false;
  std::vector<std::pair<int, LightState>> live;
  for (const auto& [light, state] : lights)
    live.emplace_back(light, static_cast<LightState>(state));
  return {std::move(map), std::move(users), live};
}

void bind_sensing(py::module_& module) {
  py::class_<SensedTraffic>(module, "SensedTraffic")
      .def(py::init(&to_traffic), "map"_a, "ids"_a, "states"_a, "bodies"_a, "kinds"_a, "hints"_a,
           "unseen"_a, "lights"_a)
      .def(
          "seen_by",
          [](SensedTraffic& self, int row, Optional<Goal> goal, double range) {
            if (goal && &(*goal)->map() != &self.map()) {
              throw py::value_error("the goal belongs to another map");
            }
            return self.seen_by(row, goal ? goal->get() : nullptr, range);
          },
          "row"_a, "goal"_a, "range"_a);
  module.def(
      "leads_to",
      [](const Goal& goal, int lane) { return goal.reachable(place_on(goal.map(), lane, 0).lane); },
      "goal"_a, "lane"_a);
  module.def(
      "interpolate",
      [](const Array<double>& trajectory, double elapsed) {
        const auto states = rows_of<State>(trajectory);
        if (states.size() < 2) throw py::value_error("a trajectory needs at least two states");
        return to_array(interpolate(states, states.front().time + elapsed));
      },
      "trajectory"_a, "elapsed"_a);
}

std::vector<int> slots_of(const World& world, const Array<std::int64_t>& ids) {
  std::vector<int> slots;
  for (const std::int64_t id : values_of(ids)) slots.push_back(slot_of(world, id));
  return slots;
}

void bind_state_log(py::module_& module) {
  py::class_<StateLog>(module, "StateLog")
      .def(py::init())
      .def_readonly_static("SPAN", &StateLog::kSpan)
      .def(
          "__deepcopy__", [](const StateLog& log, const py::object&) { return log; }, "memo"_a)
      .def("__reduce__", refuse_pickling)
      .def("with_world", &StateLog::with, "world"_a)
      .def("seen_by", &StateLog::seen_by, "viewer"_a)
      .def(
          "states_at",
          [](const StateLog& log, const World& world, const Array<std::int64_t>& ids,
             const Array<double>& times) {
            return to_array(log.states_at(world, slots_of(world, ids), values_of(times)));
          },
          "world"_a, "ids"_a, "times"_a)
      .def(
          "accelerations",
          [](const StateLog& log, const World& world, const Array<std::int64_t>& ids) {
            const std::vector<double> values = log.accelerations(world, slots_of(world, ids));
            return py::array_t<double>(std::ssize(values), values.data());
          },
          "world"_a, "ids"_a);
}

}  // namespace

void bind_observed(py::module_& module) {
  bind_sensing(module);
  bind_state_log(module);
  py::class_<Observed>(module, "Observed")
      .def(py::init([](std::shared_ptr<World> world, std::int64_t id) {
             const int slot = slot_of(*world, id);
             return Observed{world, slot, view_of(*world, slot).command};
           }),
           "snapshot"_a, "id"_a)
      .def_readonly("command", &Observed::command, py::return_value_policy::copy)
      .def("target_point",
           [](const Observed& self) {
             const auto [x, y] = self.world->map->to_map(target_point(self.view()));
             return std::pair(x, y);
           })
      .def(
          "holding",
          [](Observed self, const Command& command,
             std::optional<std::pair<double, double>> target) {
            // The same view under another command, whose lane may be given as a target point.
            self.command = command;
            if (target && command.control != Control::kSteering) {
              const Vector point = self.world->map->to_local(target->first, target->second);
              self.command.lane_shift = lane_shift_to(*self.world, self.slot, point);
            }
            return self;
          },
          "command"_a, "target"_a = py::none())
      .def(
          "predict",
          [](const Observed& self, float range) {
            World future = predict_nearby(*self.world, self.slot, range);
            future.users.set_driver(future.ego, {}, self.command.lane_shift);
            return future;
          },
          "range"_a = kInfinity)
      .def(
          "path",
          [](const Observed& self, double duration, double horizon, float curvature) {
            const CommandedPath path =
                path_under_command(self.view(), curvature, duration, horizon);
            return std::pair(to_array(path.states), path.curvature);
          },
          "duration"_a, "horizon"_a, "curvature"_a = 0)
      .def_property_readonly(
          "curvature", [](const Observed& self) { return self.world->users.curvature[self.slot]; })
      .def(
          "predicted_states",
          [](const Observed& self, const Array<std::int64_t>& ids, double dt, int steps) {
            const World& world = *self.world;
            return to_array(predicted_states(world, self.slot, slots_of(world, ids), dt, steps));
          },
          "ids"_a, "dt"_a, "steps"_a)
      .def("route", [](const Observed& self) { return route_lanes(*self.world, self.slot); })
      .def(
          "reference_path",
          [](const Observed& self, float ahead, float behind) {
            const auto [points, dead_end] = reference_path(*self.world, self.slot, ahead, behind);
            return std::pair(to_array(points), dead_end);
          },
          "ahead"_a, "behind"_a)
      .def_property_readonly(
          "deadline",
          [](const Observed& self) { return self.world->users.mission[self.slot].deadline; })
      .def("lane_position",
           [](const Observed& self) {
             const RoadUsers& users = self.world->users;
             return std::pair(users.offset[self.slot],
                              std::atan2(users.sin_error[self.slot], users.cos_error[self.slot]));
           })
      .def("place",
           [](const Observed& self) {
             // The lane's index, s, and the metres by which the rear axle is outside that lane.
             const RoadUsers& users = self.world->users;
             const auto [lane, s] = own_place(self);
             const float aside =
                 std::abs(users.offset[self.slot]) - users.lane_half_width[self.slot];
             return std::tuple(lane, s,
                               std::max({aside, -s, s - users.lane_length[self.slot], 0.0f}));
           })
      .def(
          "is_level_with",
          [](const Observed& self, std::int64_t id) {
            return self.world->on_one_level(self.slot, slot_of(*self.world, id));
          },
          "id"_a)
      .def(
          "lane", [](const Observed& self, int shift) { return place_at(self, shift).lane; },
          "shift"_a)
      .def(
          "room",
          [](const Observed& self, int shift) {
            const Place place = place_at(self, shift);
            return place ? self.world->map->room(place) - self.world->users.nose[self.slot] : 0;
          },
          "shift"_a)
      .def("way_to_goal",
           [](const Observed& self) {
             const Goal* goal = self.world->goal_of(self.slot);
             const Place place = own_place(self);
             return goal ? std::pair(goal->lane_changes(place.lane), goal->distance(place))
                         : std::pair(0, kInfinity);
           })
      .def("next_stop_line",
           [](const Observed& self) -> std::optional<std::tuple<int, float, bool>> {
             const LineAhead next = next_stop_line(*self.world, self.slot);
             if (!next) return {};
             return std::tuple(next.line, next.distance,
                               has_stopped_at(self.world->users, self.slot, next));
           })
      .def_property_readonly("goal", goal_of)
      .def_property_readonly("outcome",
                             [](const Observed& self) {
                               const Mission& mission = self.world->users.mission[self.slot];
                               const bool lasts = self.world->is_player(self.slot);
                               return static_cast<int>(lasts ? mission.outcome : Outcome::kRunning);
                             })
      .def_property_readonly(
          "sees_imperfectly",
          [](const Observed& self) { return self.world->sees_imperfectly(self.slot); })
      .def("noisy_world",
           [](const Observed& self) {
             World copy = *self.world;
             blur_and_hide(copy, self.slot);
             return copy;
           })
      .def("body",
           [](const Observed& self) { return to_dimensions(self.world->users.body(self.slot)); })
      .def_property_readonly("is_in_recording",
                             [](const Observed& self) {
                               const World& world = *self.world;
                               return world.scene && world.traffic().is_all_recorded();
                             })
      .def("recorded_states", recorded_states, "times"_a)
      .def("neighbour", neighbour, "shift"_a, "ahead"_a)
      .def("to_frenet", to_frenet, "points"_a)
      .def("from_frenet", from_frenet, "points"_a);
}

}  // namespace lanewise
