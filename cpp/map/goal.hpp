// Stretches of lane to reach, and the way to them from every lane.
#pragma once

#include <memory>
#include <vector>

#include "map/map.hpp"

namespace lanewise {

class Goal {
 public:
  struct Section {
    int lane;
    float from, to;  // s
  };

  Goal(std::shared_ptr<const Map> map, const std::vector<Section>& sections);

  const Map& map() const { return *map_; }

  bool contains(Place place) const {
    return place.s >= ways_[place.lane].from && place.s <= ways_[place.lane].to;
  }
  // Metres of road to the goal's start: 0 inside, infinite where no way leads there.
  float distance(Place place) const {
    return place.s > ways_[place.lane].to ? kInfinity
                                          : max(ways_[place.lane].from_start - place.s, 0.0f);
  }
  bool reachable(int lane) const { return ways_[lane].from_start < kInfinity; }
  // How many lane changes the way takes; negative if the first is to the right.
  int lane_changes(int lane) const { return ways_[lane].side * ways_[lane].changes; }
  // The successor to take, or kNone if the way does not lead through one.
  int successor(int lane) const { return ways_[lane].successor; }

 private:
  struct Way {
    float from = kInfinity, to = kInfinity;  // the goal's section of this lane
    float from_start = kInfinity;            // m from s = 0 to the goal
    int changes = 0, side = 0, successor = kNone;
  };

  std::shared_ptr<const Map> map_;
  std::vector<Way> ways_;  // by lane
};

}  // namespace lanewise
