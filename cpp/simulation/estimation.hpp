// What a driver makes of the others' motion from one snapshot after another.
#pragma once

#include <cstdint>
#include <vector>

#include "world/world.hpp"

namespace lanewise {

struct TrafficEstimate {
  struct Track {
    std::int64_t id;
    Vector position, direction;
    float speed;
    int position_samples, speed_samples;  // how many observations each is the mean of
  };

  double time = -kInfinity;   // s
  std::vector<Track> tracks;  // by rising id
};

// Improves the snapshot `seen` by what the vehicle in the slot `viewer` has seen before. It
// averages observation noise away, and fills in the accelerations that plain states do not tell.
TrafficEstimate estimate_traffic(World& seen, int viewer, const TrafficEstimate& before);

}  // namespace lanewise
