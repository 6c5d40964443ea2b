// Where vehicles are across their lanes, and the line that a passing driver steers for.
#pragma once

#include "world/corridor.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

// A passing driver's commanded offset is that for a lane of this half width, in metres.
inline constexpr float kUsualHalfWidth = 1.75f;

// The side on which drivers pass, which is that of the oncoming traffic.
inline float passing_side(const Map& map) { return static_cast<float>(-map.driving_side()); }

inline bool is_passing(const World& world, int slot) {
  return passing_side(*world.map) * world.users.commanded_offset[slot] > 0;
}

// Metres by which a vehicle's axle is beyond its lane's border on the passing side. Unlike the
// centre line, that border runs straight on where a lane widens for parked cars.
inline float across_of(const World& world, int slot) {
  return passing_side(*world.map) * world.users.offset[slot] - world.users.lane_half_width[slot];
}

// The same for the line that a passing driver keeps to.
inline float across_kept(const World& world, int slot) {
  return passing_side(*world.map) * world.users.commanded_offset[slot] - kUsualHalfWidth;
}

// `across_of` for the furthest part of its body.
inline float outer_edge(const World& world, int slot) {
  return across_of(world, slot) + world.users.half_width[slot];
}

// Whether a vehicle reaches into the path of those who keep to the oncoming lane's centre.
inline bool is_over_centre_line(const World& world, int slot) {
  constexpr float kTolerated = 0.4f;  // m
  const RoadUsers& users = world.users;
  if (!(users.station_flags[slot] & kTwoWay) || users.cos_error[slot] <= 0.5f ||
      users.kind[slot] == Kind::kPedestrian)
    return false;
  // One who gave up pulling out stands at an angle.
  const bool stands_askew = users.speed[slot] < kFullStop && !(users.station_flags[slot] & kTight);
  const float nose = passing_side(*world.map) * users.nose[slot] * users.sin_error[slot];
  return outer_edge(world, slot) + (stands_askew ? max(nose, 0.0f) : 0) > kTolerated;
}

// Whether a driver who goes on straight for a moment stays clear of a vehicle beside it.
bool is_clear_of(const RoadUsers& users, int slot, int other);

// Metres left of the centre line that a driver with a commanded offset steers for.
float offset_kept(const World& world, int slot);

// The path curvature (1/m) with which a passing driver steers for its line.
float curvature_for_passing(const World& world, int slot);

}  // namespace lanewise
