// The cars that a policy drives in place of the scenario's own drivers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "map/map.hpp"

namespace lanewise {

enum class Outcome : std::uint8_t { kRunning, kSuccess, kCollision, kOffroad, kTimeout };

// An agent file that drives a share of the traffic. The core never sees its network.
struct TrafficAgent {
  std::uint64_t key;  // equal for equal files, whose cars share a forward pass
  float share;
  double period;  // s between decisions
  int memory_size;
  double next_decision = 0;  // s
};

// In place of a traffic agent's index: the caller chooses this car's actions, as in self-play.
inline constexpr int kPlayer = -2;

struct Pilot {
  int agent = kNone;         // an index into the agents, kPlayer, or kNone if there is no pilot
  bool shares_goal = false;  // the ego's; otherwise it follows its route, or has no goal
  bool has_collided = false;
  Outcome outcome = Outcome::kRunning;
};

// All empty in a world that has neither learned traffic nor players.
struct Pilots {
  std::vector<TrafficAgent> agents;
  std::vector<Pilot> by_slot;
  std::vector<float> memories;  // (slots, memory_size), of recurrent agents
  int memory_size = 0;          // the largest of the agents'

  bool in_use() const { return !by_slot.empty(); }
  bool has(int slot) const { return in_use() && by_slot[slot].agent != kNone; }
  bool is_player(int slot) const { return in_use() && by_slot[slot].agent == kPlayer; }
  void dismiss(int slot) {
    if (in_use()) by_slot[slot] = {};
  }
  std::span<float> memory(int slot) {
    return std::span(memories).subspan(static_cast<std::size_t>(slot) * memory_size, memory_size);
  }
};

}  // namespace lanewise
