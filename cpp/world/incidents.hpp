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
  float hard_braking = 0, inattention = 0;
  std::vector<Slowdown> slowdowns = {};

  bool any() const { return hard_braking > 0 || inattention > 0 || !slowdowns.empty(); }
};

// A spell in which one driver does not drive by its rules.
struct Lapse {
  int slot;
  std::int64_t id;
  double until;   // s
  float braking;  // m/s^2; 0 for a driver who is not looking, and neither brakes nor keeps its line
};

}  // namespace lanewise
