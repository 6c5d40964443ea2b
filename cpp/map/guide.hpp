// Steering through tight bends and kinks, where a rear axle on the centre line would swing the
// nose off the road. A point between the axles follows the line instead.
//
// The law does not depend on speed, so a map can work out in advance where cars will be.
#pragma once

#include "map/map.hpp"

namespace lanewise {

inline constexpr float kGuideDistance = 2.4f;  // m ahead of the rear axle

// The path curvature (1/m) for a car whose guide point is near `guess`.
inline float guided_curvature(const Map& map, Vector axle, Vector direction, Place guess) {
  constexpr float kResponse = 2.5f;  // m within which a miss is made good
  const LanePosition guide = map.project_from(guess, axle + kGuideDistance * direction);
  const float correction =
      clamp((guide.offset - map.lane(guess.lane).guide_offset) / kResponse, -0.5f, 0.5f);
  const Vector wanted = in_frame(direction, guide.tangent - correction * left_of(guide.tangent));
  return wanted.y / (max(wanted.x, 0.1f) * kGuideDistance);
}

}  // namespace lanewise
