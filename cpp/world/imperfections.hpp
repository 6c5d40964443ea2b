// How the players' senses and controls fall short.
#pragma once

#include <array>

#include "world/driver.hpp"

namespace lanewise {

inline constexpr int kLongestDelay = 10;  // steps

struct Imperfections {
  float observation_noise = 0;  // m and m/s; the deviation of others' positions and speeds
  float action_noise = 0;       // the deviation of the controls, as a share of their usual range
  int action_delay = 0;         // steps
  bool occlusion = false;       // what other vehicles hide is not seen

  bool affect_sight() const { return observation_noise > 0 || occlusion; }
  bool affect_actions() const { return action_noise > 0 || action_delay > 0; }
};

// The commands that a player has given and its vehicle has yet to obey.
struct PendingCommands {
  // Oldest first. Each lane shift is relative to the one before.
  std::array<Command, kLongestDelay + 1> queue{};
  int lane_shift = 0;  // their sum
  Command latest;
};

}  // namespace lanewise
