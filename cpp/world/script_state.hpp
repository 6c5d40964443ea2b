// How far a world has come in its script.
#pragma once

#include <array>
#include <cstdint>

#include "world/script.hpp"

namespace lanewise::script {

// The line that a scripted road user is on: a lane, a course, or else straight on from `origin`.
struct Line {
  int lane = kNone;
  int direction = 1;  // -1 if it faces against the lane
  float offset = 0;   // m to the lane's left
  const Course* course = nullptr;
  Pose origin{};
  double s = 0;  // m; a float would lose speed on a long road
};

struct Actor {
  std::int64_t id = 0;
  Line line;
  float speed = 0;          // m/s; negative while it reverses
  float mean_speed = 0;     // over the present sub-step
  float askew = 0;          // rad between its heading and its line's
  Motion<float> earlier{};  // before the last sub-step
  const Goal* route = nullptr;
  int longitudinal = kNone, lateral = kNone;              // the elements whose actions move it
  double travelled = 0;                                   // m
  double standing = 0, at_end_of_road = 0, off_road = 0;  // s on end
};

struct ElementState {
  Phase phase = Phase::kStandby;
  int runs = 0;
  std::array<std::int64_t, 4> changed_in{-2, -2, -2, -2};  // by Change, the last such round
  // Of an action: the values between which it moves, and the seconds or metres of that.
  float from = 0, to = 0;
  double done = 0, whole = 0;
};

struct ConditionState {
  std::int64_t round = -2;  // in which it was last tested
  std::int64_t seen_change = -2;
  bool held = false;
  bool newest = false, result = false;  // before and after the delay
  std::vector<double> flips;            // s; when `result` is due to change
};

struct ScriptState {
  std::int64_t round = 0;  // how often the triggers have been tested
  std::vector<Actor> actors;
  std::vector<ElementState> elements;
  std::vector<ConditionState> conditions;
  std::vector<double> variables;
};

}  // namespace lanewise::script
