// How the blocks of the observer `scene` put quantities into [-1, 1]. Agent files depend on these.
#pragma once

#include "world/road_user.hpp"

namespace lanewise {

// A feature is proportional to x / (|x| + knee), which is fine near zero, and is 1 from `range` on.
// So what comes into sight does not make it jump, and "none" is a value that training has seen.
struct Scale {
  float knee, range;
};

inline constexpr Scale kDistanceScale{15, 200}, kLongDistanceScale{50, 500};  // m
inline constexpr Scale kOffsetScale{3, 12}, kSizeScale{5, 20};                // m
inline constexpr Scale kSpeedScale{15, 50}, kSpeedDifferenceScale{5, 30};     // m/s
inline constexpr Scale kLateralSpeedScale{1, 10};                             // m/s
inline constexpr Scale kAccelerationScale{3, 8};                              // m/s^2
inline constexpr Scale kTimeScale{3, 15}, kLongTimeScale{15, 30};             // s
inline constexpr Scale kCurvatureScale{0.02f, 0.2f};                          // 1/m
inline constexpr Scale kAngleScale{0.2f, 1};                                  // rad, or a sine

// A kind as one number that rises with the care that it is owed. Size tells cars from lorries.
inline float vulnerability(Kind kind) {
  switch (kind) {
    case Kind::kObject:
      return -1;
    case Kind::kMotorcycle:
      return 0.25f;
    case Kind::kBicycle:
      return 0.5f;
    case Kind::kPedestrian:
      return 1;
    default:
      return 0;
  }
}

// The constant braking that takes away a closing speed within a gap.
inline float braking_needed(float closing_speed, float gap) {
  return square(max(closing_speed, 0.0f)) / (2 * max(gap, 0.1f));
}

}  // namespace lanewise
