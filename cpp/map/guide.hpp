// Steering through tight bends and kinks, where a rear axle on the centre line would swing the
// nose off the road. A point between the axles follows the line instead.
//
// The law does not depend on speed, so a map can work out in advance where cars will be.
#pragma once

#include "map/map.hpp"

namespace lanewise {

inline constexpr float kGuideDistance = 2.4f;    // m ahead of the rear axle
inline constexpr float kHeavyGuideDistance = 5;  // the same for lorries and buses

// The path curvature (1/m) that leads a point `distance` metres ahead of the rear axle onto a line.
// That line is `offset` metres left of the centre line near `guess`, and a miss is made good within
// `response` metres.
inline float curvature_to_line(const Map& map, Vector axle, Vector direction, float distance,
                               Place guess, float offset, float response, float steepest) {
  const LanePosition guide = map.project_from(guess, axle + distance * direction);
  const float correction = clamp((guide.offset - offset) / response, -steepest, steepest);
  const Vector wanted = in_frame(direction, guide.tangent - correction * left_of(guide.tangent));
  return wanted.y / (max(wanted.x, 0.1f) * distance);
}

// The path curvature (1/m) for a car whose guide point is near `guess`.
inline float guided_curvature(const Map& map, Vector axle, Vector direction, Place guess,
                              float offset = 0) {
  constexpr float kResponse = 2.5f, kSteepest = 0.5f;
  return curvature_to_line(map, axle, direction, kGuideDistance, guess,
                           map.lane(guess.lane).guide_offset + offset, kResponse, kSteepest);
}

}  // namespace lanewise
