// What both planners search in: how the ego moves along a road, and what that costs it.
//
// Costs are in metres: a metre of progress earns one, and everything else is weighed against that.
#pragma once

#include <cstdint>
#include <vector>

#include "planning/forecast.hpp"

namespace lanewise {

// A plan is a chain of stages, in each of which the ego does one thing. They end on the clock's
// whole seconds, so that what is left of one plan can be found again by the next.
inline constexpr int kStepsPerStage = 5;

struct Preferences {
  float desired_speed;  // m/s; infinite stands for the speed limit
  float time_headway;   // s
  int horizon;          // stages
};

// The ego at one moment of a plan, in Frenet coordinates at its rear axle.
struct Waypoint {
  int step = 0;
  float s = 0, offset = 0;
  float slope = 0, bend = 0;  // the offset's first and second derivatives by `s`
  float speed = 0, acceleration = 0;
  float target = 0;             // the offset of the lane that it steers for
  float safe_speed = 0;         // the most that this lane and the vehicles ahead allow
  float open_road = 0;          // m to the next vehicle in that lane, as far as they count
  bool is_held_up = false;      // by a vehicle ahead
  std::uint64_t followers = 0;  // those who brake for the ego, and so leave their forecast
  float cost = 0;               // of the plan so far
};

// What the ego does along the road in one stage.
struct Pace {
  float acceleration;      // m/s^2, as far as its safe speed allows
  bool gives_way = false;  // it is to stop before the next junction
};

inline constexpr Pace kGivingWay{.acceleration = 2, .gives_way = true};

using FrenetPath = std::vector<Waypoint>;  // one for each planning step, from the present on

class SearchSpace {
 public:
  // `acceleration` and `bend` are the ego's at present, which only its planner remembers.
  SearchSpace(const View& view, const Preferences& preferences, float acceleration, float bend);

  const World& world() const { return world_; }
  const FrenetRoad& road() const { return road_; }
  const Waypoint& start() const { return start_; }
  int stages() const { return preferences_.horizon; }
  // Counts the clock's seconds, to tell how many stages have passed since an earlier plan.
  double first_stage() const { return first_stage_; }

  // Whether the ego is too far from its lanes, or too much across them, to drive along them.
  bool is_lost() const { return is_lost_; }

  // Makes the lane at `offset` the target.
  void aim(Waypoint& ego, float offset) const;

  // Whether a junction is near enough for giving way to make a difference.
  bool nears_junction(const Waypoint& ego) const;

  // Drives to the end of the stage. After each step of `distance` metres along the road,
  // steer(ego, distance) sets the offset, slope and bend.
  template <class Steer>
  void drive(Waypoint& ego, Pace pace, Steer steer, FrenetPath* path = nullptr) const {
    do {
      steer(ego, roll(ego, pace));
      assess(ego);
      if (path) path->push_back(ego);
    } while ((steps_ - ego.step) % kStepsPerStage != 0);
  }

  // The cost so far, less what the ego's speed and the open road ahead are about to earn.
  float estimated_cost(const Waypoint& ego) const;

 private:
  float roll(Waypoint& ego, Pace pace) const;
  void assess(Waypoint& ego) const;
  float cost_of_road(const Waypoint& ego, const Box& body) const;
  float meet_traffic(Waypoint& ego, const Box& body) const;
  Box body_at(const Waypoint& ego) const;

  const World& world_;
  Preferences preferences_;
  Body body_;
  double first_stage_;
  int steps_;
  FrenetRoad road_;
  Forecast forecast_;
  std::vector<float> weights_;  // by step; the far future counts for less
  Waypoint start_;
  bool is_lost_;
};

}  // namespace lanewise
