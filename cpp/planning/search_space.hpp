// What both planners search in: how the ego moves along a road, and what that costs it.
//
// Costs are in metres: a metre of progress earns one, and everything else is weighed against that.
#pragma once

#include <cstdint>
#include <vector>

#include "planning/courtesy.hpp"
#include "planning/forecast.hpp"
#include "planning/maneuver.hpp"
#include "planning/rules.hpp"

namespace lanewise {

// The ego at one moment of a plan, in Frenet coordinates at its rear axle.
struct Waypoint {
  int step = 0;
  float s = 0, offset = 0;
  float sine = 0, bend = 0;  // of its heading against the line, and its curvature on top (1/m)
  float speed = 0, acceleration = 0;
  float lane = 0, target = 0;  // the offsets of the target lane, and of the line that it steers for
  float allowed = 0;           // m/s^2; the most that the road, the rules and its leader allow
  float outlook = 0;           // m/s that the target lane promises for the next seconds
  bool wants_other_lane = false;
  // Who brakes for the ego, and so leaves the forecast: a bit for each vehicle, and each meeting.
  std::uint64_t followers = 0, yielding = 0;
  float cost = 0;  // of the plan so far
  float risk = 0;  // the part of that which comes from the others, the road's edges and its lines
};

using FrenetPath = std::vector<Waypoint>;  // one for each planning step, from the present on

class SearchSpace {
 public:
  // `world` comes from `predict`, and its ego has been holding `command`.
  SearchSpace(World& world, const Command& command, const Style& style, int stages,
              const Handling& handling);

  const World& world() const { return world_; }
  const Style& style() const { return style_; }
  const FrenetRoad& road() const { return road_; }
  const Rules& rules() const { return rules_; }
  const Waypoint& start() const { return start_; }
  int stages() const { return stages_; }

  // Whether the ego is too far from its lanes, or too much across them, to drive along them.
  bool is_lost() const { return is_lost_; }

  // Drives to the end of the stage. False, with nothing changed, if the maneuver needs a lane that
  // may not be changed to, or a conflict that is not near.
  bool drive(Waypoint& ego, Maneuver maneuver, FrenetPath* path = nullptr) const;

  // Drives a whole plan. Where that runs out or is impossible, it is changed to just going on.
  FrenetPath drive(Maneuvers& plan) const;

  // The cost so far, less what the ego's speed and its lane are about to earn.
  float estimated_cost(const Waypoint& ego) const;

  // The next value of `Handling::held_back`.
  float held_back_after(double duration) const;

 private:
  struct Leader;

  // In search_space.cpp,
  float acceleration_for(const Waypoint& ego, Pace pace) const;
  void advance(Waypoint& ego, Pace pace) const;
  void assess(Waypoint& ego, float last_s) const;
  // in road_costs.cpp,
  void keep_to_lane(Waypoint& ego) const;
  float cost_of_straying(const Waypoint& ego, const Box& body) const;
  bool may_change(const Waypoint& ego, int side) const;
  float changes_due(const Waypoint& ego, const Strip& lane) const;
  float cost_of_wrong_lane(const Waypoint& ego) const;
  float cost_of_changes_left(const Waypoint& ego, float offset) const;
  // in traffic_costs.cpp,
  float meet_traffic(Waypoint& ego, const Box& body) const;
  Leader as_leader(const Waypoint& ego, const Box& body, const Occupant& other, float gap) const;
  float follow(Waypoint& ego, const Leader& leader) const;
  // in junction_costs.cpp,
  float meet_at_conflicts(Waypoint& ego, float last_s) const;
  float meet(Waypoint& ego, const Meeting& with, float edge, float last_way) const;
  float cost_of_heading_for(const Waypoint& ego, const Meeting& with, float edge) const;
  float cost_of_waiting_on_entry(const Waypoint& ego, const Meeting& with) const;
  bool may_edge_in(const Waypoint& ego) const;
  float way_to_give_way(const Waypoint& ego) const;
  // and in priority_costs.cpp.
  float cost_of_going_first(const Waypoint& ego, const Meeting& with, float braking) const;
  float cost_of_startling(const Waypoint& ego, const Meeting& with, float last_way) const;

  float travelled(const Waypoint& ego) const { return ego.s - origin_.along; }
  // Metres by which the ego's line at `s` lies left of its lane's.
  float shift_at(float s) const {
    return s - origin_.along < rules_.shift_length ? rules_.shift : 0;
  }

  const World& world_;
  const Style style_;
  const Body body_;
  const int stages_, steps_;
  const float held_back_;
  const FrenetRoad road_;
  const NearStation origin_;  // where the ego is now
  const Rules rules_;
  const Forecast forecast_;
  const Patience patience_;
  std::vector<float> weights_;  // by step; the far future counts for less
  Waypoint start_;
  bool is_lost_;
};

// For each second of a collision. If every plan has one, the gentlest is the cheapest.
inline float collision_cost(float impact_speed) { return 3000 * (1 + 0.1f * square(impact_speed)); }

// If the ego is allowed more than this, in m/s^2, nothing but its own choice holds it back.
inline constexpr float kFree = 0.5f;

}  // namespace lanewise
