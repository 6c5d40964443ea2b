// How a ride feels, by the filters and bounds of the nuPlan benchmark.
#pragma once

#include <vector>

#include "measuring/sample.hpp"

namespace lanewise {

// In m/s^2, m/s^3, rad/s and rad/s^2.
struct ComfortBounds {
  double acceleration = 2.40, braking = 4.05, lateral_acceleration = 4.89;
  double jerk = 8.37, longitudinal_jerk = 4.13;
  double yaw_rate = 0.95, yaw_acceleration = 1.93;
};

// The largest value of a filtered signal, and when it came.
struct Peak {
  double value = 0, time = 0;
};

// The peaks of a ride, in m/s^2, m/s^3, rad/s and rad/s^2.
struct Comfort {
  Peak acceleration, braking, lateral_acceleration, jerk, longitudinal_jerk;
  Peak yaw_rate, yaw_acceleration;

  void report(Readings& readings) const;
};

// A vehicle's motion, resampled to ten times a second.
class MotionHistory {
 public:
  // Velocities are in m/s forward and to the left.
  MotionHistory(double time, Vector velocity, double heading);

  void extend(double time, Vector velocity, double heading);
  Comfort comfort() const;

 private:
  struct Row {
    double forward, left, heading;  // the heading is continuous, not wrapped
  };

  double start_, time_;
  Row last_;
  std::vector<Row> rows_;
};

}  // namespace lanewise
