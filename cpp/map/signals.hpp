// Traffic lights, stop lines and crosswalks.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "math/geometry.hpp"

namespace lanewise {

// Under `kGreenYield`, crossing traffic may have green too.
enum class LightState : std::int8_t { kRed, kYellow, kGreen, kGreenYield, kOff };

inline bool is_green(LightState state) {
  return state == LightState::kGreen || state == LightState::kGreenYield;
}

// What a light shows at one moment.
struct Aspect {
  LightState state = LightState::kOff;
  float until_red = kInfinity;  // s
};

class TrafficLight {
 public:
  // `cycle` has each state with its seconds. One cycle begins at the time `offset`.
  TrafficLight(const std::vector<std::pair<LightState, double>>& cycle, double offset);

  Aspect at(double time) const;
  // Whether it changes so fast that nobody could get to its line from afar while it is green.
  bool flickers() const { return phases_.size() > 1 && phases_.back().end < 10; }

 private:
  struct Phase {
    LightState state;
    double end, next_red;  // s into the cycle; the second may lie in the next cycle
  };

  std::vector<Phase> phases_;
  double offset_;
};

enum class StopKind : std::int8_t { kLight, kStop, kYield };

// Lanes and lights are given by their indices, which are negative for none.
struct StopLine {
  int lane;
  float s;
  StopKind kind;
  int toward;  // the one successor for which it applies
  int light;
};

struct Crosswalk {
  Box area;  // its length runs from kerb to kerb
  int light;
};

// Where a lane runs over a crosswalk.
struct CrosswalkPassage {
  int crosswalk;
  float from, to;  // s
};

struct SignalDescription {
  struct CrosswalkEnds {
    std::array<double, 2> start, end;  // in the map's own coordinates
    float width;
    int light;
  };

  std::vector<StopLine> stop_lines;
  std::vector<CrosswalkEnds> crosswalks;
  std::vector<TrafficLight> lights;
};

}  // namespace lanewise
