#include "simulation/noise.hpp"

#include <algorithm>
#include <bit>

#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr float kSteeringRange = 0.2f;  // rad

Random noise_of(const World& world, std::uint64_t key) {
  return Random(scramble(scramble(world.seed) + std::bit_cast<std::uint64_t>(world.time)) + key);
}

}  // namespace

void add_observation_noise(World& copy, int viewer) {
  const float deviation = copy.imperfections.observation_noise;
  RoadUsers& users = copy.users;
  // Each player has noise of its own. Scrambling leaves the ego's zero as it is.
  const std::uint64_t salt = scramble(users.id[viewer] ^ users.id[copy.ego]);
  for (int slot = 0; slot < users.slots; ++slot) {
    if (slot == viewer || !users.present(slot)) continue;
    Random random = noise_of(copy, users.id[slot] ^ salt);
    users.x[slot] += deviation * random.normal();
    users.y[slot] += deviation * random.normal();
    users.speed[slot] = max(users.speed[slot] + deviation * random.normal(), 0.0f);
  }
  localise(copy, 0);
}

const World& as_perceived(const World& world, int viewer, std::unique_ptr<World>& scratch) {
  if (!world.sees_noisily(viewer)) return world;
  if (scratch) {
    *scratch = world;
  } else {
    scratch = std::make_unique<World>(world);
  }
  add_observation_noise(*scratch, viewer);
  return *scratch;
}

void give_command(World& world, int slot, const Command& command) {
  RoadUsers& users = world.users;
  const auto [observation_noise, noise, delay] = world.imperfections;
  if (!world.acts_imperfectly(slot)) return users.set_command(slot, command);

  auto& [queue, pending_shift, latest] = world.pending[slot];
  const int shift = users.lane_shift[slot];
  queue[delay] = latest = command;
  queue[delay].lane_shift -= shift + pending_shift;
  Command due = queue.front();
  pending_shift += queue[delay].lane_shift - due.lane_shift;
  std::shift_left(queue.begin(), queue.begin() + delay + 1, 1);

  Random random = noise_of(world, users.id[slot]);
  due.lane_shift += shift;
  due.acceleration += noise * kMaxAcceleration * random.normal();
  if (due.control == Control::kSteering) due.steering += noise * kSteeringRange * random.normal();
  users.set_command(slot, due);
}

}  // namespace lanewise
