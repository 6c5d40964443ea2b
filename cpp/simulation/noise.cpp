#include "simulation/noise.hpp"

#include <algorithm>
#include <bit>

#include "simulation/occlusion.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr float kSteeringRange = 0.2f;  // rad

std::uint64_t key_of_moment(const World& world) {
  return scramble(scramble(world.seed) + std::bit_cast<std::uint64_t>(world.time));
}

}  // namespace

Motion<float> ObservationNoise::error(std::int64_t viewer, std::int64_t other) const {
  // Each player has noise of its own. Scrambling leaves the ego's zero as it is.
  Random random(key + (other ^ scramble(viewer ^ ego_id)));
  const float x = random.normal(), y = random.normal(), speed = random.normal();
  return {deviation * x, deviation * y, 0, deviation * speed};
}

ObservationNoise observation_noise_in(const World& world) {
  return {world.imperfections.observation_noise, key_of_moment(world), world.users.id[world.ego]};
}

void blur_and_hide(World& copy, int viewer) {
  if (copy.imperfections.occlusion) remove_hidden(copy, viewer);
  const ObservationNoise noise = observation_noise_in(copy);
  RoadUsers& users = copy.users;
  for (int slot = 0; slot < users.slots; ++slot) {
    if (slot == viewer || !users.present(slot)) continue;
    const Motion<float> error = noise.error(users.id[viewer], users.id[slot]);
    users.x[slot] += error.x;
    users.y[slot] += error.y;
    users.speed[slot] = max(users.speed[slot] + error.speed, 0.0f);
  }
  localise(copy, 0);
}

const World& as_perceived(const World& world, int viewer, std::unique_ptr<World>& scratch) {
  if (!world.sees_imperfectly(viewer)) return world;
  if (scratch) {
    *scratch = world;
  } else {
    scratch = std::make_unique<World>(world);
  }
  blur_and_hide(*scratch, viewer);
  return *scratch;
}

void give_command(World& world, int slot, const Command& command) {
  const RoadUsers& users = world.users;
  const auto [observation_noise, noise, delay, occlusion] = world.imperfections;
  if (!world.acts_imperfectly(slot)) return world.set_command(slot, command);

  auto& [queue, pending_shift, latest] = world.pending[slot];
  const int shift = users.lane_shift[slot];
  queue[delay] = latest = command;
  queue[delay].lane_shift -= shift + pending_shift;
  Command due = queue.front();
  pending_shift += queue[delay].lane_shift - due.lane_shift;
  std::shift_left(queue.begin(), queue.begin() + delay + 1, 1);

  Random random(key_of_moment(world) + users.id[slot]);
  due.lane_shift += shift;
  due.acceleration += noise * kMaxAcceleration * random.normal();
  if (due.control == Control::kSteering) due.steering += noise * kSteeringRange * random.normal();
  world.set_command(slot, due);
}

}  // namespace lanewise
