#include "simulation/imperfect_ego.hpp"

#include <algorithm>
#include <bit>

#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr float kSteeringRange = 0.2f;  // rad

Random noise_of(const World& world, std::int64_t id) {
  return Random(scramble(scramble(world.seed) + std::bit_cast<std::uint64_t>(world.time)) +
                static_cast<std::uint64_t>(id));
}

}  // namespace

void blur(World& copy) {
  const float deviation = copy.imperfections.observation_noise;
  Vehicles& vehicles = copy.vehicles;
  for (int slot = 0; slot < vehicles.slots; ++slot) {
    if (slot == copy.ego || !vehicles.present(slot)) continue;
    Random random = noise_of(copy, vehicles.id[slot]);
    vehicles.x[slot] += deviation * random.normal();
    vehicles.y[slot] += deviation * random.normal();
    vehicles.speed[slot] = max(vehicles.speed[slot] + deviation * random.normal(), 0.0f);
  }
  localise(copy, 0);
}

const World& as_perceived(const World& world, std::optional<World>& scratch) {
  if (!world.imperfections.affect_sight()) return world;
  blur(*(scratch = world));
  return *scratch;
}

void command_ego(World& world, const Command& command) {
  Vehicles& vehicles = world.vehicles;
  const auto [observation_noise, noise, delay] = world.imperfections;
  if (!world.imperfections.affect_actions()) return vehicles.set_command(world.ego, command);

  auto& [queue, pending_shift, latest] = world.pending;
  const int shift = vehicles.lane_shift[world.ego];
  queue[delay] = latest = command;
  queue[delay].lane_shift -= shift + pending_shift;
  Command due = queue.front();
  pending_shift += queue[delay].lane_shift - due.lane_shift;
  std::shift_left(queue.begin(), queue.begin() + delay + 1, 1);

  Random random = noise_of(world, vehicles.id[world.ego]);
  due.lane_shift += shift;
  due.acceleration += noise * kMaxAcceleration * random.normal();
  if (due.control == Control::kSteering) due.steering += noise * kSteeringRange * random.normal();
  vehicles.set_command(world.ego, due);
}

}  // namespace lanewise
