// Goals all over a map, so that a car anywhere on it can be given one that is not far off.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "map/goal.hpp"

namespace lanewise {

class NearbyGoals {
 public:
  NearbyGoals() = default;
  // The goals end at some of `places`, which are sorted by lane and s. Each knows the way only
  // from about `farthest` metres around, so time and memory grow no faster than the map.
  // Goals span the road, so that nobody has to cross several lanes to hit a short stretch. But like
  // the ego's on a map, those that `are_varied` may lie in one lane, or just past a junction.
  NearbyGoals(std::shared_ptr<const Map> map, std::span<const Place> places, float farthest,
              bool are_varied = false);

  // One of the furthest goals to which an easy way of at most `reach` metres leads, or null.
  const Goal* draw(Place from, float reach, Random random) const;

 private:
  std::vector<std::shared_ptr<const Goal>> goals_;
  std::vector<std::vector<const Goal*>> by_lane_;  // those that can be reached from each lane
  float farthest_ = 0;
};

}  // namespace lanewise
