// What disturbs the flow of a scene's background traffic.
#pragma once

#include <cstdint>
#include <vector>

#include "math/geometry.hpp"

namespace lanewise {

// A place that everyone passes slowly for a while. The queue behind it lives on as a wave.
struct Slowdown {
  Vector point;
  float radius, speed;  // m, m/s
  double until;         // s
};

struct Incidents {
  // How often each driver does so, for each hour.
  float hard_braking = 0, inattention = 0, hesitation = 0;
  std::vector<Slowdown> slowdowns = {};

  float lapse_rate() const { return hard_braking + inattention + hesitation; }
  bool any() const { return lapse_rate() > 0 || !slowdowns.empty(); }
};

// A spell in which one driver does not drive by its rules.
struct Lapse {
  enum class Kind { kHardBraking, kInattention, kHesitation };

  Kind kind;
  int slot;
  std::int64_t id;
  double until;       // s
  float braking = 0;  // m/s^2 of hard braking
};

}  // namespace lanewise
