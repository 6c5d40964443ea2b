// The kinematic single-track model, at the rear axle.
#pragma once

#include <numbers>

#include "map/car.hpp"
#include "math/scalar.hpp"

namespace lanewise {

// The limits of every vehicle.
inline constexpr float kMaxAcceleration = 4;                          // m/s^2
inline constexpr float kMaxBraking = 8;                               // m/s^2
inline constexpr float kMaxSteering = std::numbers::pi_v<float> / 4;  // rad; its tangent is 1
inline constexpr float kTopSpeed = 50;                                // m/s

template <class Real>
struct Motion {
  Real x, y, heading, speed;
};

// The curvature (1/m) of the path that a steering angle gives.
template <class Real>
Real curvature_of(Real steering, Real wheelbase) {
  const auto [cos, sin] = cos_sin(clamp<Real>(steering, -kMaxSteering, kMaxSteering));
  return sin / (cos * wheelbase);
}

// Under constant controls the path is a circular arc, so this is exact for any `duration`.
template <class Real>
Motion<Real> advance(Motion<Real> start, Real acceleration, Real curvature, Real duration) {
  acceleration = clamp<Real>(acceleration, -kMaxBraking, kMaxAcceleration);
  const Real unbounded = start.speed + acceleration * duration;
  const Real speed = clamp<Real>(unbounded, 0, max<Real>(kTopSpeed, start.speed));
  // The speed may settle, at zero or at the top, before the time is up.
  const Real changing = speed == unbounded ? duration : (speed - start.speed) / acceleration;
  const Real distance = speed * duration - Real(0.5) * (speed - start.speed) * changing;
  const Real half_turn = Real(0.5) * distance * curvature;
  const Real chord = distance * sinc(half_turn);
  const auto [cos, sin] = cos_sin(start.heading + half_turn);
  return {start.x + chord * cos, start.y + chord * sin, start.heading + 2 * half_turn, speed};
}

}  // namespace lanewise
