// Steering onto a line parallel to the lane.
#pragma once

#include "math/scalar.hpp"

namespace lanewise {

inline constexpr float kMaxLateralAcceleration = 4;  // m/s^2

// The path curvature (1/m) that brings a vehicle `miss` metres left of the line back onto it.
//
// The offset settles like a damped spring over distance rather than time, so the law holds from
// a standstill to motorway speed: a lane change takes about 3 s, or 12 m at walking pace.
inline float track_lane(float miss, float sin_error, float lane_curvature, float speed) {
  constexpr float kResponseTime = 0.7f;       // s
  constexpr float kShortestResponse = 2.8f;   // m
  constexpr float kTwiceDamping = 1.8f;       // just short of critical
  constexpr float kSteepestApproach = 0.45f;  // sine of the heading error
  constexpr float kFastestApproach = 2.5f;    // m/s sideways

  const float moving = max(speed, 0.1f);
  const float response = max(kResponseTime * speed, kShortestResponse);
  const float steepest = min(kSteepestApproach, kFastestApproach / moving);
  const float wanted_sin = clamp(-miss / (kTwiceDamping * response), -steepest, steepest);
  return lane_curvature + kTwiceDamping * (wanted_sin - sin_error) / response;
}

}  // namespace lanewise
