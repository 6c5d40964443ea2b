// What scripted road users do, and when. Scenario files and OpenSCENARIO files both become this.
//
// An actor is named by its slot: 0 for the ego, and then the placed road users in their order.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "map/goal.hpp"
#include "world/course.hpp"

namespace lanewise::script {

// Where a position's or a distance's axes come from.
enum class Axes { kMap, kActor, kRoad };

// A pose, which may depend on where an actor is at the time.
struct Position {
  int actor = kNone;
  // Along kRoad, x is the way along the road, and y is counted from a lane's centre line if `lanes`
  // is given, and else from the actor.
  Axes axes = Axes::kMap;
  Vector shift;
  std::optional<int> lanes;
  float heading = 0;  // rad
  Axes heading_axes = Axes::kMap;
};

// How a speed or an offset goes from one value to another.
struct Transition {
  enum class Shape { kStep, kLinear, kCubic, kSinusoidal };
  // What `value` is: seconds, metres driven, or the peak of the first or the second derivative.
  enum class Measure { kTime, kDistance, kRate, kAcceleration };
  Shape shape = Shape::kStep;
  Measure measure = Measure::kTime;
  float value = 0;
};

// A speed of `value` m/s, plus `factor` times another actor's. It is negative for reversing.
struct Speed {
  float value = 0;
  int actor = kNone;
  float factor = 1;
};

struct ChangeSpeed {
  Speed target;
  Transition transition;
  bool is_continuous = false;                           // it goes on following the other's speed
  float acceleration = kInfinity, braking = kInfinity;  // m/s^2; the change takes longer for these
};

// To a line in another lane, or in the same.
struct MoveSideways {
  std::vector<int> lanes;  // if any are given, the target is the one of them that is abreast
  int lane_of = kNone;     // or else it is this actor's lane, or the own,
  int shift = 0;           // and so many lanes to that actor's left
  float offset = 0;        // m from the centre line
  int offset_of = kNone;   // an actor whose offset is added
  Transition transition;
  bool is_continuous = false;
};

struct FollowCourse {
  std::shared_ptr<const Course> course;
  Position origin;  // of the course's coordinates
  float start = 0;  // m along it
  // By its times, on the world's clock or from the action's start, or else at the actor's speed.
  enum class Timing { kNone, kAbsolute, kRelative } timing = Timing::kNone;
};

// Puts an actor somewhere, even one that is not in the world.
struct Teleport {
  Position to;
};

struct Remove {};

// Tells which branches to take.
struct TakeRoute {
  std::shared_ptr<const Goal> goal;
};

// Without a limit on its acceleration, the actor is put at that gap at once.
struct KeepGap {
  int actor;
  float distance = 0, headway = 0;  // m, and s more at the follower's speed
  bool is_between_bodies = true;
  int side = 0;  // 1 for ahead of the other, -1 for behind, and 0 for where it is
  float acceleration = kInfinity, braking = kInfinity, top_speed = kInfinity;
  bool is_continuous = false;
};

// To be at `own` just when `actor` is at `other`.
struct Synchronise {
  int actor;
  Position own, other;
  std::optional<Speed> final_speed;
  float steady_distance = 0, steady_time = 0;    // m and s before the end, driven at that speed
  float own_tolerance = 0, other_tolerance = 0;  // m
};

struct SetVariable {
  int variable;
  double value, factor = 0;  // it becomes `value` plus `factor` times what it was
};

using Action = std::variant<std::monostate, ChangeSpeed, MoveSideways, FollowCourse, Teleport,
                            Remove, TakeRoute, KeepGap, Synchronise, SetVariable>;

enum class Quantity {
  kTime,
  kVariable,
  kPhase,     // 1 if an element is in the phase `detail`
  kChange,    // 1 if it has just made the change `detail`
  kDistance,  // these four, to another actor or a position
  kLead,      // by which that is ahead; negative if it is behind
  kHeadway,
  kTimeToCollision,
  kSpeed,  // less the other's, if there is one
  kAcceleration,
  kHeadingError,  // the absolute angle to the position's heading
  kTravelled,
  kStanding,  // these three in seconds on end
  kAtEndOfRoad,
  kOffRoad,
};

enum class Rule { kLess, kAtMost, kEqual, kUnequal, kAtLeast, kGreater };
enum class Direction { kAlong, kAcross, kStraight };
enum class Edge { kAny, kRising, kFalling, kEither };

struct Condition {
  Quantity quantity = Quantity::kTime;
  Rule rule = Rule::kAtLeast;
  double value = 0;
  std::vector<int> subjects;  // actors; or one variable or element
  bool needs_all = false;     // of the subjects, and not just any
  int detail = 0;
  int other = kNone;  // an actor
  Position position;
  bool is_between_bodies = false;
  Axes axes = Axes::kActor;
  Direction direction = Direction::kStraight;
  Edge edge = Edge::kAny;
  double delay = 0;  // s
};

// It fires when all conditions of any of its groups hold. They are given by their indices.
using Trigger = std::vector<std::vector<int>>;

enum class Phase { kStandby, kRunning, kComplete };
enum class Change { kStart, kEnd, kStop, kSkip };
// What an element that is due does about those of its siblings that are running.
enum class Priority { kParallel, kOverride, kSkip };

// One action, or a group of the elements up to `end`. It waits for its trigger while its parent
// runs, and ends when its action or all of its members have.
struct Element {
  int parent = kNone, end = 0;
  Trigger start, stop;  // an empty `start` fires at once, and an empty `stop` never
  int most_runs = 1;
  Priority priority = Priority::kParallel;
  int actor = kNone;
  Action action;
};

struct Script {
  // Each comes before its members. The first holds all others, and the ego succeeds when it stops.
  std::vector<Element> elements;
  std::vector<Condition> conditions;
  std::vector<double> variables;  // at the start
  std::vector<int> absent;        // actors who are not there until they are teleported
  // The lanes that run against their road, whose direction and left count for shifts and offsets.
  std::vector<int> reversed_lanes;  // in rising order
  bool stops_at_end_of_road = false;
};

}  // namespace lanewise::script
