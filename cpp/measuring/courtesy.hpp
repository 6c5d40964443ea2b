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

  // In m/s^2 at the last sample: the hardest braking that it forced, and what IDM would have asked
  // of that driver if brakes had no limit.
  struct Forced {
    float braking = 0, demand = 0;
  };
  Forced forced() const { return forced_; }
  int people_cut_off() const { return static_cast<int>(people_cut_off_.size()); }

 private:
  void note_braking(const Sample& sample, int other, Obstacle ego);
  void watch_crosswalks(const Sample& sample);

  std::int64_t first_follower_;  // an id
  Forced forced_;
  Event hardest_braking_{0, "forced_braking"};
  int crosswalk_ = kNone;  // that its front is on
  std::vector<Event> people_cut_off_;
};

}  // namespace lanewise
