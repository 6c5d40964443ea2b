// The shapes in which speeds and offsets change.
#pragma once

#include <numbers>

#include "world/script.hpp"

namespace lanewise::script {

// The share of a change that is made after a share of its time or distance.
inline float share_made(Transition::Shape shape, double done, double whole) {
  if (done >= whole - kTimeTolerance) return 1;
  const auto x = static_cast<float>(done / whole);
  if (shape == Transition::Shape::kCubic) return x * x * (3 - 2 * x);
  if (shape == Transition::Shape::kSinusoidal)
    return (1 - std::cos(std::numbers::pi_v<float> * x)) / 2;
  return x;
}

// The seconds that a change of `size` takes, or the metres if it is measured in those.
inline double extent_of(const Transition& transition, float size) {
  constexpr double kPi = std::numbers::pi, kNoChange = 1e-4;
  // The peaks of the derivatives of `share_made`, by shape. A line has a parabola's second.
  constexpr double kSlopes[] = {0, 1, 1.5, kPi / 2}, kBends[] = {0, 4, 6, kPi * kPi / 2};
  const auto& [shape, measure, value] = transition;
  if (shape == Transition::Shape::kStep) return 0;
  if (measure <= Transition::Measure::kDistance) return value;
  if (std::abs(size) < kNoChange) return 0;
  const double ratio = std::abs(static_cast<double>(size) / value);
  return measure == Transition::Measure::kRate ? kSlopes[static_cast<int>(shape)] * ratio
                                               : std::sqrt(kBends[static_cast<int>(shape)] * ratio);
}

}  // namespace lanewise::script
