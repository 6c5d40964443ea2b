// The vehicles at scattered ranks of the lane order, laid side by side for a vector loop.
#pragma once

#include "math/gather.hpp"
#include "world/world.hpp"

namespace lanewise {

// Compilers leave out what a loop does not read.
struct ListedVehicles {
  // Those who stand `further` entries after each of a vector of ranks.
  ListedVehicles(const World& world, const int* ranks, int further) {
    const RoadUsers& users = world.users;
    const auto entry = [&](int k) { return &world.order[ranks[k]] + further; };
    std::int32_t unused[kVectorWidth];
    gather_quads(entry, track, claim, unused, unused);
    gather([&](int k) { return users.lane[entry(k)->index]; }, lane);
    gather([&](int k) { return users.s[entry(k)->index]; }, s);
    gather([&](int k) { return users.nose[entry(k)->slot]; }, nose);
    gather([&](int k) { return users.tail[entry(k)->slot]; }, tail);
    gather([&](int k) { return users.speed[entry(k)->slot]; }, speed);
    gather([&](int k) { return users.lane_speed[entry(k)->slot]; }, lane_speed);
    gather([&](int k) { return users.acceleration[entry(k)->slot]; }, acceleration);
  }

  bool is_on(int k, int wanted_lane) const { return (claim[k] != 0) & (lane[k] == wanted_lane); }

  Track track[kVectorWidth];
  std::int32_t claim[kVectorWidth], lane[kVectorWidth];
  float s[kVectorWidth], nose[kVectorWidth], tail[kVectorWidth];
  float speed[kVectorWidth], lane_speed[kVectorWidth], acceleration[kVectorWidth];
};

}  // namespace lanewise
