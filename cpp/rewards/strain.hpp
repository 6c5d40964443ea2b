// How near a ride is to the score's bounds on comfort, as far as can be told at the moment.
//
// The score's own filters look ahead, so they cannot judge a step as it ends. These lag instead,
// and have about the same response to a jolt, a ramp and noise.
#pragma once

#include "world/world.hpp"

namespace lanewise {

class StrainGauge {
 public:
  StrainGauge(const RoadUsers& users, int slot)
      : speed_(users.speed[slot]), heading_(users.heading[slot]) {}

  // The largest of the quantities as a share of its bound, after a step of `elapsed` seconds.
  float measure(const RoadUsers& users, int slot, float elapsed);

  float acceleration() const { return acceleration_; }  // m/s^2 over the last step

 private:
  float speed_, heading_;
  bool has_begun_ = false;
  float acceleration_ = 0, yaw_rate_ = 0;          // of the last step
  Vector felt_;                                    // m/s^2 forward and to the left, smoothed
  float lagging_forward_ = 0, lagging_total_ = 0;  // m/s^2, smoothed for longer
};

}  // namespace lanewise
