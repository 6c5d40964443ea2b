#include "simulation/prediction.hpp"

#include <stdexcept>

#include "simulation/step.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

// Off its lane or facing across it, as pedestrians are.
bool is_stray(const World& world, int slot) {
  const Vehicles& vehicles = world.vehicles;
  return std::abs(vehicles.offset[slot]) > vehicles.lane_half_width[slot] + 1 ||
         vehicles.cos_error[slot] < 0.5f;
}

bool is_at_kerb(const World& world, int slot) {
  return std::abs(world.vehicles.offset[slot]) > kCar.width;
}

void assume_driver(World& world, int slot) {
  constexpr float kLeavingSpeed = 0.3f;  // m/s sideways that mark a lane change
  Vehicles& vehicles = world.vehicles;
  const float speed = vehicles.speed[slot];
  const int side = vehicles.side_claim[slot] & kVisible ? vehicles.side[slot] : 0;
  const bool leaving = static_cast<float>(side) * speed * vehicles.sin_error[slot] > kLeavingSpeed;
  vehicles.set_driver(slot, {{.desired_speed = max(speed, 1e-3f), .time_headway = 0.5f}, {}},
                      leaving ? side : 0);
  // IDM would not keep a parked car quite still.
  if (speed < 0.1f) vehicles.set_command(slot, {Control::kTracking, -1});
  vehicles.route[slot] = kNone;
  world.outlook.forget(slot);
  if (slot != world.ego && (is_stray(world, slot) || (speed < 0.1f && is_at_kerb(world, slot)))) {
    vehicles.set_command(slot, {speed < 0.1f ? Control::kParked : Control::kCoasting});
    settle(world, slot, world.map->project_from(vehicles.place(slot), vehicles.position(slot)));
  }
  claim_side(world, slot);
}

// A copy with the vehicle in `slot` as its ego, and without what the scenario has in store.
World without_secrets(const World& world, int slot) {
  World copy = world;
  copy.goal = world.goal_of(slot);
  copy.pilots = {};
  copy.traffic = nullptr;
  copy.pinning = nullptr;
  copy.playbacks.clear();
  copy.imperfections = {};
  copy.seed = 0;
  copy.random = Random();
  copy.ego = slot;
  if (slot != world.ego) {
    copy.outcome = Outcome::kRunning;
    copy.time_limit = kInfinity;
  }
  return copy;
}

}  // namespace

World assemble(std::shared_ptr<const Map> map, std::shared_ptr<const Goal> goal,
               std::span<const Sighting> sightings) {
  if (sightings.empty() || sightings.size() > kMostVehicles) {
    throw std::invalid_argument("a world holds 1 to 4,096 vehicles");
  }
  World world(std::move(map), static_cast<int>(sightings.size()));
  world.goal = std::move(goal);
  world.time = sightings.front().state.time;
  Vehicles& vehicles = world.vehicles;
  for (int slot = 0; const auto& [id, state, body] : sightings) {
    vehicles.add(slot, id, body, checked_motion(*world.map, state, id));
    settle(world, slot, world.map->locate(vehicles.position(slot), vehicles.direction(slot)));
    assume_driver(world, slot++);
  }
  vehicles.set_driver(world.ego, {});
  world.order.refresh(vehicles);
  return world;
}

World predict(const World& world, int slot) {
  World copy = without_secrets(world, slot);
  for (int other = 0; other < copy.vehicles.slots; ++other) {
    if (copy.vehicles.present(other)) assume_driver(copy, other);
  }
  copy.order.refresh(copy.vehicles);
  return copy;
}

std::vector<State> path_under_command(const View& view, double duration, double horizon) {
  constexpr double kCoarseSubstep = 0.25;  // s
  World alone = without_secrets(view.world, view.slot);
  for (int slot = 0; slot < alone.vehicles.slots; ++slot) {
    if (slot != alone.ego) alone.vehicles.remove(slot);
  }
  assume_driver(alone, alone.ego);
  alone.vehicles.set_command(alone.ego, view.command);
  alone.order.refresh(alone.vehicles);

  std::vector<State> path;
  path.reserve(16);
  path.push_back(state_of(alone, alone.ego));
  trace(alone, duration, path);
  alone.substep = kCoarseSubstep;
  if (horizon > duration + kTimeTolerance) trace(alone, horizon - duration, path);
  return path;
}

}  // namespace lanewise
