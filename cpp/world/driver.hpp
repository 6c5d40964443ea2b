// How a road user is driven: commands, and the parameters of the rule-based drivers.
#pragma once

#include <cstdint>

#include "math/scalar.hpp"

namespace lanewise {

// How a road user's decisions move it.
enum class Control : std::int32_t {
  kAbsent,      // the slot holds no road user
  kDriver,      // a rule-based Driver
  kTracking,    // a given acceleration, while the lane tracker steers
  kSmooth,      // the same, but it steers without a jolt
  kSteering,    // a given acceleration and steering angle
  kTrajectory,  // moved along a trajectory from outside
  // The rest may be anywhere, on a lane or not.
  kReplay,    // moved along its recording
  kScripted,  // moved by the scene's script
  kCoasting,  // straight on
  kParked,
};

// What an action asks of a vehicle. It holds until the next action.
struct Command {
  Control control = Control::kTracking;
  float acceleration = 0;   // m/s^2
  float steering = 0;       // rad
  int lane_shift = 0;       // lanes from the vehicle's own to the target, positive to the left
  float offset = 0;         // m to the left of that lane's centre line at which to drive
  bool is_careful = false;  // the lane is tracked as a careful driver does it

  // In m/s^2. A rule-based driver has been given none.
  float given_acceleration() const { return control == Control::kDriver ? 0 : acceleration; }
};

// The Intelligent Driver Model's parameters.
struct Following {
  float desired_speed = kInfinity;    // m/s; infinite stands for the lane's speed limit
  float time_headway = 1.5f;          // s
  float minimum_gap = 2;              // m
  float max_acceleration = 1.7f;      // m/s^2
  float comfortable_braking = 1.67f;  // m/s^2
  float limit_share = 1;              // of the speed limit, if that is the desired speed
};

enum class LanePolicy : std::int32_t { kKeep, kMobil, kGapMerge };

struct LaneChanging {
  LanePolicy policy = LanePolicy::kKeep;
  float politeness = 0.2f;  // weight of the followers' gains and losses
  float threshold = 0.2f;   // m/s^2 that a change must gain
  float safe_braking = 4;   // m/s^2 that a change may force on anyone
  bool yields = false;      // makes room for cars whose lane ends
};

struct Driver {
  Following following;
  LaneChanging lane_changing;
  bool is_careful = false;  // it signals, steers gently, and limits its jerk
};

}  // namespace lanewise
