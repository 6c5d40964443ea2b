// The vehicles for which a map's bends and conflicts are measured.
#pragma once

#include "math/geometry.hpp"

namespace lanewise {

// A vehicle's dimensions in metres. The defaults are the default car's.
struct Body {
  float length = 5, width = 2;
  float rear_overhang = 1;  // from the tail to the rear axle
  float wheelbase = 2.7f;

  constexpr float nose() const { return length - rear_overhang; }

  // The footprint around a rear axle, `margin` larger on every side.
  Box box(Vector axle, Vector direction, float margin = 0) const {
    return {axle + (length / 2 - rear_overhang) * direction, direction, length / 2 + margin,
            width / 2 + margin};
  }
};

inline constexpr Body kDefaultCar;
inline constexpr Body kLargestVehicle{12, 2.55f, 3.2f, 6};  // of generated traffic: a city bus

}  // namespace lanewise
