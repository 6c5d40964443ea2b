// A scenario's recipe for its vehicles.
#pragma once

#include <optional>
#include <vector>

#include "math/random.hpp"

namespace lanewise {

// The ranges from which each background driver's parameters are drawn. Units are Driver's.
struct DriverRanges {
  Range desired_speed, time_headway, minimum_gap, max_acceleration, comfortable_braking;
  Range politeness, threshold, safe_braking;
  float yielding_share;
};

// Vehicles one behind another in a lane, from s = `from` until s = `to` or until `count` stand.
struct Platoon {
  int lane;
  float from, to;
  int count;
  bool may_hold_ego;
  // Where the ego starts, the platoon shifting to suit. Without it, any member may be the ego.
  std::optional<float> ego_s;
};

// The stretch around the ego, in metres, within which traffic is kept.
struct Window {
  float behind, ahead;
};

struct Traffic {
  std::vector<Platoon> platoons;
  Range spacing;  // m, axle to axle
  Range speed;    // m/s at the start
  DriverRanges drivers;
  std::optional<Window> window;
};

}  // namespace lanewise
