#include <algorithm>

#include "bindings/bindings.hpp"
#include "simulation/episode.hpp"
#include "simulation/imperfect_ego.hpp"
#include "simulation/piloting.hpp"
#include "simulation/prediction.hpp"
#include "simulation/step.hpp"

namespace lanewise {

namespace {

std::vector<int> slots_by_id(const World& world) {
  std::vector<int> slots;
  for (int slot = 0; slot < world.vehicles.slots; ++slot) {
    if (world.vehicles.present(slot)) slots.push_back(slot);
  }
  std::ranges::sort(slots, {}, [&](int slot) { return world.vehicles.id[slot]; });
  return slots;
}

// One value for each vehicle, by rising id.
template <class Read>
auto collect(const World& world, Read read) {
  std::vector<decltype(read(0))> values;
  for (int slot : slots_by_id(world)) values.push_back(read(slot));
  return values;
}

World assemble_from(std::shared_ptr<Map> map, std::shared_ptr<Goal> goal,
                    const std::vector<std::int64_t>& ids, const Array<double>& states,
                    const Array<double>& bodies) {
  const auto state_rows = rows_of<State>(states);
  const auto body_rows = rows_of<Dimensions>(bodies);
  if (state_rows.size() != ids.size() || body_rows.size() != ids.size()) {
    throw py::value_error("each vehicle needs an id, a state and a body");
  }
  if (goal && &goal->map() != map.get()) throw py::value_error("the goal belongs to another map");
  std::vector<Sighting> sightings;
  for (std::size_t k = 0; k < ids.size(); ++k) {
    sightings.push_back({ids[k], state_rows[k], to_body(body_rows[k])});
  }
  return assemble(std::move(map), std::move(goal), sightings);
}

void step_along(World& world, double duration, const Trajectories& trajectories) {
  step(world, duration, hand_over(world, trajectories));
}

}  // namespace

void bind_world(py::module_& module) {
  py::class_<TrafficAgent>(module, "TrafficAgent")
      .def(py::init<std::uint64_t, float, double, int>(), "key"_a, "share"_a, "period"_a,
           "memory_size"_a);

  py::class_<World, std::shared_ptr<World>>(module, "World")
      .def(py::init([](std::shared_ptr<Map> map, std::shared_ptr<Traffic> traffic, double substep,
                       float observation_noise, float action_noise, int action_delay,
                       std::optional<std::shared_ptr<Pinning>> pinning,
                       const std::vector<TrafficAgent>& agents, std::uint64_t seed) {
             World world = make_world(map, traffic, substep);
             world.pinning = pinning.value_or(nullptr);
             world.imperfections = {observation_noise, action_noise,
                                    clamp(action_delay, 0, kLongestDelay)};
             if (!agents.empty()) admit_pilots(world, agents);
             reset(world, seed);
             return world;
           }),
           "map"_a, "traffic"_a, "substep"_a, "observation_noise"_a, "action_noise"_a,
           "action_delay"_a, "pinning"_a, "agents"_a, "seed"_a)
      .def_static(
          "assemble",
          [](std::shared_ptr<Map> map, std::optional<std::shared_ptr<Goal>> goal,
             const std::vector<std::int64_t>& ids, const Array<double>& states,
             const Array<double>& bodies) {
            return assemble_from(map, goal.value_or(nullptr), ids, states, bodies);
          },
          "map"_a, "goal"_a, "ids"_a, "states"_a, "bodies"_a)
      .def("copy", [](const World& world) { return world; })
      .def(
          "__deepcopy__", [](const World& world, const py::object&) { return world; }, "memo"_a)
      .def("__reduce__", refuse_pickling)
      .def_readonly("time", &World::time)
      .def_readonly("seed", &World::seed)
      .def_readonly("trip", &World::trip)
      .def_property_readonly("slots", [](const World& world) { return world.vehicles.slots; })
      .def_property_readonly("sees_noisily",
                             [](const World& world) { return world.imperfections.affect_sight(); })
      .def_property_readonly(
          "acts_imperfectly",
          [](const World& world) { return world.imperfections.affect_actions(); })
      .def("blurred",
           [](World copy) {
             blur(copy);
             return copy;
           })
      .def("command_ego", command_ego, "command"_a)
      .def("parked",
           [](const World& world) {
             return collect(
                 world, [&](int slot) { return world.vehicles.control[slot] == Control::kParked; });
           })
      .def("piloted",
           [](const World& world) {
             return collect(world, [&](int slot) { return world.pilots.has(slot); });
           })
      .def("elevations",
           [](const World& world) {
             return collect(
                 world, [&](int slot) { return world.map->elevation(world.vehicles.place(slot)); });
           })
      .def_property_readonly("outcome",
                             [](const World& world) { return static_cast<int>(world.outcome); })
      .def_property_readonly("ego_id",
                             [](const World& world) { return world.vehicles.id[world.ego]; })
      .def("collisions",
           [](const World& world) {
             const auto& pairs = world.collisions.pairs;
             return std::vector(pairs.begin(), pairs.begin() + world.collisions.count);
           })
      .def("ids",
           [](const World& world) {
             return collect(world, [&](int slot) { return world.vehicles.id[slot]; });
           })
      .def("states",
           [](const World& world) {
             return to_array(collect(world, [&](int slot) { return state_of(world, slot); }));
           })
      .def("bodies",
           [](const World& world) {
             return to_array(collect(world, [&](int slot) {
               const Body body = world.vehicles.body(slot);
               return Dimensions{body.length, body.width, body.rear_overhang, body.wheelbase};
             }));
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
            world.vehicles.set_command(taken_over(world, id), command);
          },
          "id"_a, "command"_a)
      .def(
          "set_driver",
          [](World& world, std::int64_t id, const Driver& driver, int lane_shift) {
            world.vehicles.set_driver(taken_over(world, id), driver, lane_shift);
          },
          "id"_a, "driver"_a, "lane_shift"_a = 0)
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
            trace(world, duration, trajectory);
            return to_array(trajectory);
          },
          "duration"_a)

      .def("reopen",
           [](World& world) {
             // For looking ahead at crashes, which neither a past outcome nor the clock rules out.
             world.outcome = Outcome::kRunning;
             world.time_limit = kInfinity;
           })
      .def(
          "own_plan",
          [](const World& world, std::int64_t id, double duration) {
            // The vehicle's present driver or command, played out in predicted traffic.
            const int slot = slot_of(world, id);
            const Vehicles& vehicles = world.vehicles;
            World future = predict(world, slot);
            future.vehicles.set_driver(slot,
                                       {vehicles.following(slot), vehicles.lane_changing(slot)});
            future.vehicles.set_command(slot, vehicles.command(slot));
            std::vector trajectory{state_of(future, slot)};
            trace(future, duration, trajectory);
            return to_array(trajectory);
          },
          "id"_a, "duration"_a);
}

}  // namespace lanewise
