// How far the ego gets along its route, and how its speed compares with the limits.
#pragma once

#include "measuring/sample.hpp"

namespace lanewise {

// In metres. Infinite without a goal, or without a way to it.
float distance_to_goal(const World& world, int ego);

// The metres to the next light, if that is within 100 m and red. Otherwise infinite.
float distance_to_red(const World& world, int ego);

class ProgressWatch {
 public:
  ProgressWatch(const World& start, int ego);

  void measure(const Sample& sample);
  void report(Readings& readings, bool has_arrived) const;

 private:
  float first_distance_, last_distance_;  // m to the goal, while a way leads there
  double driven_ = 0;                     // m along the lanes
  double duration_ = 0;                   // s
  double free_time_ = 0;                  // s with no red light ahead
  double time_at_limit_ = 0;              // s that its way in that time takes at the limits
  double excess_distance_ = 0;            // m; the integral of the speed above the limit
  Event fastest_{0, "speeding"};          // by its excess over the limit
};

}  // namespace lanewise
