#include "simulation/predicted_states.hpp"

#include "simulation/sensing.hpp"
#include "simulation/state_log.hpp"
#include "simulation/step.hpp"

namespace lanewise {

namespace {

// The lane in which a world lists a road user gives away its route where lanes overlap. So that
// tells only its level, and it is located anew.
Place visible_place(const World& world, int slot) {
  constexpr float kRadius = 6;  // m
  const RoadUsers& users = world.users;
  const auto found =
      world.map->locate(users.position(slot), users.direction(slot), kRadius, users.place(slot));
  return found && world.map->within_lane(*found) ? found->place : Place{};
}

SensedUser sensed(const World& world, int slot, Place hint) {
  const RoadUsers& users = world.users;
  return {users.id[slot], state_of(world, slot), {users.kind[slot], users.body(slot)}, hint};
}

// A predicted world that is made of nothing but what can be seen. Its slots are the viewer's and
// then those of the `others`.
World from_appearances(const World& world, int viewer, std::span<const int> others) {
  std::vector users{sensed(world, viewer, world.users.place(viewer))};
  for (const int slot : others) users.push_back(sensed(world, slot, visible_place(world, slot)));
  World seen =
      SensedTraffic(world.map, std::move(users), {}).seen_by(0, world.goal_of(viewer), kInfinity);
  seen.light_clock = world.light_clock;
  seen.live_lights = world.live_lights;
  return seen;
}

}  // namespace

std::vector<State> predicted_states(const World& world, int viewer, std::span<const int> others,
                                    double dt, int steps) {
  const std::size_t columns = steps + 1;
  std::vector<State> states(others.size() * columns, kUnknownState);
  for (std::size_t row = 0; row < others.size(); ++row)
    states[row * columns] = state_of(world, others[row]);
  World future = from_appearances(world, viewer, others);
  for (int column = 1; column <= steps; ++column) {
    step(future, dt);
    for (int slot = 1; slot <= std::ssize(others); ++slot) {
      if (future.users.present(slot))
        states[(slot - 1) * columns + column] = state_of(future, slot);
    }
  }
  return states;
}

}  // namespace lanewise
