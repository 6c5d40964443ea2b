// What imperfections make of a player's view and of its commands. The noise is drawn from the seed
// and the time, so it leaves the traffic's own draws as they are.
#pragma once

#include <memory>

#include "world/world.hpp"

namespace lanewise {

// All that decides the observation noise of one moment.
struct ObservationNoise {
  float deviation = 0;
  std::uint64_t key = 0;  // of the seed and the time
  std::int64_t ego_id = 0;

  // By how much a player misjudges another road user. Both are given by their ids.
  Motion<float> error(std::int64_t viewer, std::int64_t other) const;
};

ObservationNoise observation_noise_in(const World& world);

// Turns a copy of the true world into what a player sees of it, with noise and occlusion.
void blur_and_hide(World& copy, int viewer);

// The world as a road user sees it: `world` itself, or `scratch` once that is its noisy copy.
// `scratch` is empty, or was last used for a world of the same scene.
const World& as_perceived(const World& world, int viewer, std::unique_ptr<World>& scratch);

// Gives a vehicle a command for the next step, which takes effect late or noisily if it has to.
void give_command(World& world, int slot, const Command& command);

}  // namespace lanewise
