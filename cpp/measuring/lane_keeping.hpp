// How the ego keeps to its lanes: whether it crosses solid lines, weaves, or drives between two.
#pragma once

#include <array>

#include "measuring/sample.hpp"

namespace lanewise {

class LaneWatch {
 public:
  LaneWatch(const World& start, int ego);

  void measure(const Sample& sample);
  void report(Readings& readings) const;

  // Whether its body has lately been over a border of its lane.
  bool is_changing_lanes(double time) const { return time < last_astride_ + 1.5; }

  // So far.
  int solid_lines() const { return static_cast<int>(solid_lines_.size()); }
  int weaves() const { return weaves_; }
  // The seconds for which it has now been straddling a line.
  float straddling() const { return astride_for_; }

 private:
  void watch_solid_lines(const Sample& sample);
  void watch_weaving(const Sample& sample);
  void watch_straddling(const Sample& sample);
  void forget_swings();

  Place home_;  // in the lane that its rear axle is inside, if any
  double last_astride_ = -kInfinity;
  std::vector<Event> solid_lines_;

  int last_swing_ = 0;                    // kLeft, kRight, or 0 before any
  float gone_left_ = 0, gone_right_ = 0;  // m since it was furthest to the other side
  std::array<double, 2> reversals_{-kInfinity, -kInfinity};  // s; the latest last
  int weaves_ = 0;
  float astride_for_ = 0, longest_astride_ = 0;  // s on end
  std::optional<Event> first_weave_;
  Event end_of_longest_astride_{0, "straddling"};
};

}  // namespace lanewise
