// Steering onto a line parallel to the lane.
#pragma once

#include "math/scalar.hpp"

namespace lanewise {

inline constexpr float kMaxLateralAcceleration = 4;  // m/s^2

struct Steering {
  float response_time = 0.7f;      // s
  float shortest_response = 2.8f;  // m
  float fastest_approach = 2.5f;   // m/s sideways
};

// A lane change then takes about 5 s, with half the sideways acceleration.
inline constexpr Steering kGentleSteering{1.0f, 3.4f, 1.3f};

// The path curvature (1/m) that brings a vehicle `miss` metres left of the line back onto it.
//
// The offset settles like a damped spring over distance rather than time, so the law holds from
// a standstill to motorway speed: a lane change takes about 3 s, or 12 m at walking pace.
inline float track_lane(float miss, float sin_error, float lane_curvature, float speed,
                        Steering style = {}) {
  constexpr float kTwiceDamping = 1.8f;       // just short of critical
  constexpr float kSteepestApproach = 0.45f;  // sine of the heading error

  const float moving = max(speed, 0.1f);
  const float response = max(style.response_time * speed, style.shortest_response);
  const float steepest = min(kSteepestApproach, style.fastest_approach / moving);
  const float wanted_sin = clamp(-miss / (kTwiceDamping * response), -steepest, steepest);
  return lane_curvature + kTwiceDamping * (wanted_sin - sin_error) / response;
}

}  // namespace lanewise
