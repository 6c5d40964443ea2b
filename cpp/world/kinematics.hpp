// The kinematic single-track model, at the rear axle.
#pragma once

#include <numbers>

#include "map/car.hpp"
#include "math/scalar.hpp"

namespace lanewise {

// The limits of the default car, which are also the full scale of actions and features.
inline constexpr float kMaxAcceleration = 4;                          // m/s^2
inline constexpr float kMaxBraking = 8;                               // m/s^2
inline constexpr float kMaxSteering = std::numbers::pi_v<float> / 4;  // rad; its tangent is 1
inline constexpr float kTopSpeed = 50;                                // m/s

// What one vehicle is able to do.
struct Limits {
  float acceleration = kMaxAcceleration, braking = kMaxBraking;  // m/s^2
  float steering_tangent = 1;                                    // of the angle at full lock
  float top_speed = kTopSpeed;                                   // m/s
};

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

template <class Real>
struct Travel {
  Real speed, distance;  // at its end
};

template <class Real>
Travel<Real> travel(Real start_speed, Real acceleration, Real duration, Real top_speed) {
  const Real unbounded = start_speed + acceleration * duration;
  const Real speed = clamp<Real>(unbounded, 0, max(top_speed, start_speed));
  // The speed may settle, at zero or at the top, before the time is up.
  const Real changing = speed == unbounded ? duration : (speed - start_speed) / acceleration;
  return {speed, speed * duration - Real(0.5) * (speed - start_speed) * changing};
}

// By how much `distance` metres on a circular arc change a motion that has the given heading.
template <class Real>
Motion<Real> arc(Real heading, Real curvature, Real distance) {
  const Real half_turn = Real(0.5) * distance * curvature;
  const Real chord = distance * sinc(half_turn);
  const auto [cos, sin] = cos_sin(heading + half_turn);
  return {chord * cos, chord * sin, 2 * half_turn, 0};
}

// The motion after `distance` metres on a circular arc, at the same speed.
template <class Real>
Motion<Real> along_arc(Motion<Real> start, Real curvature, Real distance) {
  const Motion<Real> change = arc(start.heading, curvature, distance);
  return {start.x + change.x, start.y + change.y, start.heading + change.heading, start.speed};
}

// The default car's motion. Under constant controls the path is a circular arc, so this is exact
// for any `duration`.
template <class Real>
Motion<Real> advance(Motion<Real> start, Real acceleration, Real curvature, Real duration) {
  const auto [speed, distance] = travel<Real>(
      start.speed, clamp<Real>(acceleration, -kMaxBraking, kMaxAcceleration), duration, kTopSpeed);
  return along_arc<Real>({start.x, start.y, start.heading, speed}, curvature, distance);
}

}  // namespace lanewise
