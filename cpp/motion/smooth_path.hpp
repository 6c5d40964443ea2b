// The way that a careful driver takes along the lanes: it rounds their kinks and straightens their
// jogs, as far as the road allows.
//
// It is a smoothing spline that leaves from the vehicle's pose. Working it out anew further on
// gives nearly the same way, so nothing has to be remembered.
#pragma once

#include <span>
#include <vector>

#include "world/world.hpp"

namespace lanewise {

// Where the rear axle will be.
struct PathPoint {
  Vector point, direction;
  float distance;   // m from where it is now
  float curvature;  // 1/m, positive to the left
};

using Path = std::vector<PathPoint>;

// It does so while it keeps to its lane, at the speeds of a town.
bool takes_smooth_path(const World& world, int slot);

// Points about a metre apart, over about `length` metres.
Path smooth_path(const World& world, int slot, float length);

// The same from another pose, with a point for each place of `way`. Those lie a metre apart, from
// half a metre ahead of `start` on. Where they run out, the vehicle's own way goes on.
Path smooth_path_along(const World& world, int slot, Map::Pose start, std::span<const Place> way,
                       float length);

// The curvature (1/m) with which its smooth path sets out, or `guided` if that path is too tight
// for the vehicle or for the road.
float smooth_path_curvature(const World& world, int slot, float guided);

// The curvature (1/m) that it has steered. One that has not yet is taken to have followed its lane.
float steered_curvature(const RoadUsers& users, int slot);

// The curvature (1/m) of the next sub-step: as near to `wanted` as that yaw acceleration allows.
float turn_wheel(const World& world, int slot, float wanted, float yaw_acceleration);

// What it steers, in 1/m. That is `tracked` if it takes no such path, but never with a jolt.
float smoothed_curvature(const World& world, int slot, float tracked);

}  // namespace lanewise
