// Branch-free arithmetic that gives the same bits in scalar and in vector code.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

namespace lanewise {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// These take values, unlike their namesakes in std, whose references keep loops from vectorising.
template <class T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
constexpr T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}
template <class T>
constexpr T square(T value) {
  return value * value;
}

// The same angle in [-pi, pi].
inline float wrap_angle(float angle) {
  constexpr float kTurn = 2 * std::numbers::pi_v<float>;
  constexpr float kRounder = 12582912.0f;  // 1.5 * 2^23: adding it leaves no bits for a fraction
  return angle - kTurn * ((angle * (1 / kTurn) + kRounder) - kRounder);
}
inline double wrap_angle(double angle) { return std::remainder(angle, 2 * std::numbers::pi); }

// sin(x) / x by its Taylor series, exact to float precision for |x| < 2.5.
inline float sinc(float x) {
  // Grouped in pairs, which do not wait for one another.
  const float q = x * x, qq = q * q;
  const float tail = (1 / 362880.0f - q * (1 / 39916800.0f)) + qq * (1 / 6227020800.0f);
  return (1 - q * (1 / 6.0f)) + (qq * (1 / 120.0f - q * (1 / 5040.0f)) + qq * qq * tail);
}
inline double sinc(double x) { return x == 0 ? 1 : std::sin(x) / x; }

template <class Real>
struct CosSin {
  Real cos, sin;
};

inline CosSin<float> cos_sin(float angle) {
  // From the half angle, for which the series are short.
  const float half = 0.5f * wrap_angle(angle), q = half * half, qq = q * q;
  const float tail = (1 / 40320.0f - q * (1 / 3628800.0f)) + qq * (1 / 479001600.0f);
  const float half_cos = (1 - q * 0.5f) + (qq * (1 / 24.0f - q * (1 / 720.0f)) + qq * qq * tail);
  const float half_sin = half * sinc(half);
  return {1 - 2 * square(half_sin), 2 * half_sin * half_cos};
}
inline CosSin<double> cos_sin(double angle) { return {std::cos(angle), std::sin(angle)}; }

}  // namespace lanewise
