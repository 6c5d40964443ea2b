#include <algorithm>

#include "batch/learned_traffic.hpp"
#include "bindings/bindings.hpp"
#include "simulation/estimation.hpp"
#include "simulation/noise.hpp"
#include "simulation/prediction.hpp"
#include "simulation/sensing.hpp"
#include "simulation/step.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

std::vector<int> slots_by_id(const World& world) {
  std::vector<int> slots;
  for (int slot = 0; slot < world.users.slots; ++slot) {
    if (world.users.present(slot)) slots.push_back(slot);
  }
  std::ranges::sort(slots, {}, [&](int slot) { return world.users.id[slot]; });
  return slots;
}

// One value for each vehicle, by rising id.
template <class Read>
auto collect(const World& world, Read read) {
  std::vector<decltype(read(0))> values;
  for (int slot : slots_by_id(world)) values.push_back(read(slot));
  return values;
}

std::string kind_of(const World& world, int slot) {
  return kKindNames[static_cast<int>(world.users.kind[slot])];
}

void step_along(World& world, double duration, const Trajectories& trajectories) {
  step_with_traffic(world, duration, hand_over(world, trajectories), nullptr);
}

}  // namespace

void bind_world(py::module_& module) {
  py::class_<History>(module, "History")
      .def("__deepcopy__", [](History history, const py::object&) { return history; }, "memo"_a);

  py::class_<TrafficEstimate>(module, "TrafficEstimate")
      .def(py::init())
      .def("__deepcopy__", [](TrafficEstimate self, const py::object&) { return self; }, "memo"_a);

  py::class_<World, std::shared_ptr<World>>(module, "World")
      .def("copy", [](const World& world) { return world; })
      .def(
          "copy_for",
          [](const World& world, std::int64_t id) {
            // A copy in which that vehicle knows its goal, even if it is background traffic.
            World copy = world;
            const int slot = slot_of(copy, id);
            if (copy.users.controller[slot] == Controller::kBackground) choose_goal(copy, slot);
            return copy;
          },
          "id"_a)
      .def(
          "__deepcopy__", [](const World& world, const py::object&) { return world; }, "memo"_a)
      .def("__reduce__", refuse_pickling)
      .def_readonly("time", &World::time)
      .def_readonly("seed", &World::seed)
      .def_readonly("trip", &World::trip)
      .def_property_readonly("slots", [](const World& world) { return world.users.slots; })
      .def(
          "sees_imperfectly",
          [](const World& world, std::int64_t id) {
            return world.sees_imperfectly(slot_of(world, id));
          },
          "id"_a)
      .def(
          "acts_imperfectly",
          [](const World& world, std::int64_t id) {
            return world.acts_imperfectly(slot_of(world, id));
          },
          "id"_a)
      .def(
          "follows_script",
          [](const World& world, std::int64_t id) {
            return world.users.control[slot_of(world, id)] == Control::kScripted;
          },
          "id"_a)
      .def(
          "give_command",
          [](World& world, std::int64_t id, const Command& command) {
            give_command(world, taken_over(world, id), command);
          },
          "id"_a, "command"_a)
      .def(
          "kind",
          [](const World& world, std::int64_t id) { return kind_of(world, slot_of(world, id)); },
          "id"_a)
      .def(
          "light",
          [](const World& world, std::size_t index) {
            if (index >= world.map->lights().size()) throw py::index_error("no such light");
            return static_cast<int>(aspect_of(world, static_cast<int>(index)).state);
          },
          "index"_a)
      .def("continue_history", continue_history, "before"_a)
      .def("kinds",
           [](const World& world) {
             return collect(world, [&](int slot) { return kind_of(world, slot); });
           })
      .def("parked",
           [](const World& world) {
             return collect(
                 world, [&](int slot) { return world.users.control[slot] == Control::kParked; });
           })
      .def("learned",
           [](const World& world) {
             return collect(world, [&](int slot) {
               return world.users.controller[slot] == Controller::kAgent;
             });
           })
      .def("elevations",
           [](const World& world) {
             return collect(
                 world, [&](int slot) { return world.map->elevation(world.users.place(slot)); });
           })
      .def_property_readonly("outcome",
                             [](const World& world) {
                               return static_cast<int>(world.users.mission[world.ego].outcome);
                             })
      .def_property_readonly("ego_id", [](const World& world) { return world.users.id[world.ego]; })
      .def("collisions",
           [](const World& world) {
             const auto& pairs = world.collisions.pairs;
             return std::vector(pairs.begin(), pairs.begin() + world.collisions.count);
           })
      .def("ids",
           [](const World& world) {
             return collect(world, [&](int slot) { return world.users.id[slot]; });
           })
      .def("states",
           [](const World& world) {
             return to_array(collect(world, [&](int slot) { return state_of(world, slot); }));
           })
      .def("bodies",
           [](const World& world) {
             return to_array(
                 collect(world, [&](int slot) { return to_dimensions(world.users.body(slot)); }));
           })
      .def(
          "state",
          [](const World& world, std::int64_t id) {
            return to_array(state_of(world, slot_of(world, id)));
          },
          "id"_a)
      .def(
          "set_command",
          [](World& world, std::int64_t id, const Command& command) {
            world.set_command(taken_over(world, id), command);
          },
          "id"_a, "command"_a)
      .def(
          "set_driver",
          [](World& world, std::int64_t id, const Driver& driver, int lane_shift, float offset) {
            const int slot = taken_over(world, id);
            world.set_driver(slot, driver, lane_shift);
            world.users.commanded_offset[slot] = offset;
          },
          "id"_a, "driver"_a, "lane_shift"_a = 0, "offset"_a = 0)
      .def(
          "predict_strangers",
          [](World seen, std::int64_t id, const TrafficEstimate& before) {
            // Steady traffic as that vehicle estimates it, and the estimate for its next call.
            const int slot = slot_of(seen, id);
            TrafficEstimate now = estimate_traffic(seen, slot, before);
            auto future = std::make_shared<World>(predict(seen, slot));
            assume_steady_traffic(*future);
            return std::pair(future, std::move(now));
          },
          "id"_a, "before"_a)
      .def_property(
          "ego_controls",  // its acceleration and the curvature of its path
          [](const World& world) {
            return std::pair(world.users.acceleration[world.ego], world.users.curvature[world.ego]);
          },
          [](World& world, std::pair<float, float> controls) {
            std::tie(world.users.acceleration[world.ego], world.users.curvature[world.ego]) =
                controls;
          })
      .def(
          "fault_in",
          [](const World& world, std::int64_t id, const Array<double>& trajectory,
             double duration) {
            return fault_in(world, slot_of(world, id), rows_of<State>(trajectory), duration);
          },
          "id"_a, "trajectory"_a, "duration"_a)
      .def("step", step_along, "duration"_a, "trajectories"_a)
      .def(
          "trace",
          [](World& world, double duration) {
            std::vector trajectory{state_of(world, world.ego)};
            trace(world, world.ego, duration, trajectory);
            return to_array(trajectory);
          },
          "duration"_a)

      .def("reopen",
           [](World& world) {
             // For looking ahead at crashes, which neither a past outcome nor the clock rules out.
             make_player(world, world.ego, {world.goal_of(world.ego)});
           })
      .def(
          "own_plan",
          [](const World& world, std::int64_t id, double duration) {
            // The vehicle's present driver or command, played out in predicted traffic.
            const int slot = slot_of(world, id);
            const RoadUsers& users = world.users;
            World future = predict(world, slot);
            future.set_driver(slot, users.driver(slot));
            const bool is_scripted = users.control[slot] == Control::kScripted;
            future.users.set_command(slot, is_scripted ? Command{} : users.command(slot));
            std::vector trajectory{state_of(future, slot)};
            trace(future, slot, duration, trajectory);
            return to_array(trajectory);
          },
          "id"_a, "duration"_a);
}

}  // namespace lanewise
