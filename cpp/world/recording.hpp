// Vehicles whose motion is given.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "map/map.hpp"
#include "world/course.hpp"
#include "world/road_user.hpp"

namespace lanewise {

struct Recorded : Course {
  std::int64_t id;
  RoadUserType type;
  int route;  // to where it ends, or kNone; tells which branch of a fork it is on
};

struct Recording {
  std::vector<Recorded> vehicles;  // in the order in which they appear
  bool is_reactive = false;
};

// How far one slot's vehicle has come in its recording.
struct Playback {
  int vehicle = kNone;
  double clock = 0;  // s; the recording's time, behind which a reactive vehicle may fall
  std::optional<double> earlier_clock = {};  // before the last sub-step, if it was there by then
};

}  // namespace lanewise
