// What the ego asks of others: how hard it makes them brake, and whether it lets people cross.
#pragma once

#include "driving/idm.hpp"
#include "measuring/sample.hpp"

namespace lanewise {

class CourtesyWatch {
 public:
  CourtesyWatch(const World& start, int ego);

  void measure(const Sample& sample);
  void report(Readings& readings) const;

  float braking() const { return braking_; }  // m/s^2; the hardest forced at the last sample
  int people_cut_off() const { return static_cast<int>(people_cut_off_.size()); }

 private:
  void note_braking(const Sample& sample, int other, Obstacle ego);
  void watch_crosswalks(const Sample& sample);

  std::int64_t first_follower_;  // an id
  float braking_ = 0;
  Event hardest_braking_{0, "forced_braking"};
  int crosswalk_ = kNone;  // that its front is on
  std::vector<Event> people_cut_off_;
};

}  // namespace lanewise
