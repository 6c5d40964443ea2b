// What a plan is made of, and what it starts from.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "map/map.hpp"

namespace lanewise {

// A plan is a chain of stages, in each of which the ego does one thing. They end on the clock's
// whole seconds, so that what is left of one plan can be found again by the next.
inline constexpr int kStepsPerStage = 5;

// What the ego does along the road in one stage, as far as the rules and its leader let it.
enum class Pace : std::int8_t {
  kGo,
  kHold,
  kEaseOff,
  kBrake,
  kGiveWay,  // it goes on, but stops before the next conflict
  kBrakeHard,
  kEdgeIn,  // it creeps into the margin of a conflict, which shows the others that it will go
};

struct Maneuver {
  Pace pace = Pace::kGo;
  std::int8_t side = 0;  // to which the target lane moves

  bool operator==(const Maneuver&) const = default;
};

using Maneuvers = std::vector<Maneuver>;  // one for each stage

// How the ego stands at present, as far as only its planner remembers that.
struct Handling {
  float acceleration, curvature;  // m/s^2, 1/m
  float held_back;                // s for which it has crawled although its way was free
  std::optional<Map::Pose> line;  // see FrenetRoad
};

}  // namespace lanewise
