// Branch-free arithmetic that gives the same bits in scalar and in vector code.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

// Marks a function whose loops are compiled twice, for AVX2 and for any processor. The loader
// picks.
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) && \
    !defined(LANEWISE_PORTABLE)
#define LANEWISE_VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define LANEWISE_VECTORISED
#endif

namespace lanewise {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr int kVectorWidth = 8;  // floats in one vector register

constexpr int padded(int count) { return (count + kVectorWidth - 1) / kVectorWidth * kVectorWidth; }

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
  const float q = x * x;
  const float tail = 1 - q * (1.0f / 72) * (1 - q * (1.0f / 110) * (1 - q * (1.0f / 156)));
  return 1 - q * (1.0f / 6) * (1 - q * (1.0f / 20) * (1 - q * (1.0f / 42) * tail));
}
inline double sinc(double x) { return x == 0 ? 1 : std::sin(x) / x; }

template <class Real>
struct CosSin {
  Real cos, sin;
};

inline CosSin<float> cos_sin(float angle) {
  // From the quarter angle, where the series is most precise, by doubling twice.
  const float half = 0.5f * wrap_angle(angle);
  const float half_sin = half * sinc(half);
  const float half_cos = 1 - 2 * square(0.5f * half * sinc(0.5f * half));
  return {1 - 2 * square(half_sin), 2 * half_sin * half_cos};
}
inline CosSin<double> cos_sin(double angle) { return {std::cos(angle), std::sin(angle)}; }

}  // namespace lanewise
