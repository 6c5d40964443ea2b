// The margins that the ego keeps, as far as they are its own choice: its headway, and its time to
// collision. It has a few seconds to make good what the start or another's cut-in forces on it.
#pragma once

#include "measuring/sample.hpp"

namespace lanewise {

// Seconds from the ego's front to the vehicle that it follows. Infinite if there is none, or if
// the ego only creeps.
float headway_of(const World& world, int ego, float speed);

class MarginWatch {
 public:
  MarginWatch(const World& start, int ego);

  void measure(const Sample& sample, bool is_changing_lanes);
  void report(Readings& readings) const;

  float tailgating() const { return tailgating_; }  // s so far
  float gap() const { return gap_; }                // m to its leader at the last sample
  std::int64_t leader() const { return leader_; }   // its id, or kNone
  bool has_close_call(double time) const { return last_close_call_ == time; }

 private:
  void watch_headway(const Sample& sample, bool is_changing_lanes);
  void watch_close_calls(const Sample& sample, bool is_changing_lanes);

  double start_;
  std::int64_t leader_;   // an id
  double forced_until_;   // s; so long its distance to that one is not its own choice
  float tailgating_ = 0;  // s
  float gap_ = kInfinity, least_headway_ = kInfinity;
  std::optional<Event> closest_tailgating_, first_close_call_;
  int close_calls_ = 0;
  double last_close_call_ = -kInfinity;
};

}  // namespace lanewise
