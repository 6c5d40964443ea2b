// How a ride feels, by the filters and bounds of the nuPlan benchmark.
#pragma once

#include <vector>

namespace lanewise {

// The peaks of a ride's filtered signals, in m/s^2 and m/s^3.
struct Comfort {
  double acceleration, braking, lateral_acceleration, jerk;
  bool is_within_bounds;
};

// A vehicle's motion, resampled to ten times a second.
class MotionHistory {
 public:
  MotionHistory(double time, double speed, double heading);

  void extend(double time, double speed, double heading);
  Comfort comfort() const;

 private:
  double start_, time_, speed_, heading_;  // the heading is continuous, not wrapped
  std::vector<double> speeds_, headings_;
};

}  // namespace lanewise
