// The people of a scene, who come to a kerb, wait, cross the road, and are gone.
#pragma once

#include <cstdint>
#include <vector>

#include "map/map.hpp"

namespace lanewise {

struct People {
  int count = 0;
  std::vector<Segment> other_places = {};  // from kerb to kerb, where there is no crosswalk
  float share_elsewhere = 0;               // of the people, who cross at those
};

// One person's way over the road.
struct Walk {
  enum Stage : std::int32_t { kNobody, kAtKerb, kCrossing };

  Stage stage = kNobody;
  Segment way = {};
  int light = kNone;
  float pace = 0;    // m/s
  float waited = 0;  // s of standing; negative while the person is not yet ready to go
  int turns = 0;     // how often it has turned back
};

}  // namespace lanewise
