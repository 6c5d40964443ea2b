// The ego on the road: what its lane allows, which lanes it may change to, and what it costs to be
// in the wrong one or in none.
#include "driving/perception.hpp"
#include "planning/search_space.hpp"

namespace lanewise {

namespace {

// Costs for each second, and for each
constexpr float kSolidLineCost = 300;  // solid line being crossed
constexpr float kOffRoadCost = 2000;   // metre over the edge

// Seconds at the speed limit that a lane change costs while it is due: for each second, and if it
// is still to be made at a plan's end.
constexpr float kWrongLaneTime = 0.35f, kChangeLeftTime = 2.7f;

}  // namespace

// Finds the line to steer for, and what the lane and the rules allow there.
void SearchSpace::keep_to_lane(Waypoint& ego) const {
  const Strip& lane = road_.nearest_strip(ego.s, ego.lane);
  ego.lane = lane.center;
  ego.target = lane.center + shift_at(ego.s);
  ego.outlook = lane.limit;
  ego.wants_other_lane = lane.changes_needed > 0 && lane.center != road_.slice(ego.s).line_offset;

  const Strip& next = road_.nearest_strip(ego.s + 1, ego.lane);
  const float lag = Style::kLag + max(ego.acceleration, 0.0f) / (2 * style_.jerk);
  const Strip& soon = road_.nearest_strip(ego.s + lag * ego.speed + 0.5f, ego.lane);
  ego.allowed = style_.to_reach(min(soon.speed, min(lane.speed, next.speed)), ego.speed);

  // It would rather overrun a place by so much than brake hard for it.
  const auto stop_within = [&](float distance, float overrun, float braking) {
    if (distance == kInfinity) return;
    const float needed = square(ego.speed) / (2 * max(distance + overrun, 0.05f));
    const float wanted = style_.to_stop(distance, ego.speed, ego.acceleration, braking);
    ego.allowed = min(ego.allowed, max(wanted, -max(needed, kFirmestInComfort)));
  };
  stop_within(rules_.stop - travelled(ego), kLastGap, style_.easy_braking);
  // On a fast road, easing off early for a lane's end would leave it too slow to merge.
  constexpr float kLateness = 0.13f;  // m/s^2 for each m/s of the limit
  stop_within(lane.way - (ego.s - std::floor(ego.s)), kPullOutRoom,
              clamp(kLateness * lane.limit, style_.easy_braking, style_.late_braking));
}

// For each second over a solid line or the road's edge.
float SearchSpace::cost_of_straying(const Waypoint& ego, const Box& body) const {
  constexpr float kOnLine = 0.3f, kFromEdge = 0.2f;  // m
  constexpr float kLastResort = 0.02f;  // the share of the cost that one who is stuck pays
  const Strip &own = road_.nearest_strip(ego.s, ego.offset),
              &lane = road_.nearest_strip(ego.s, ego.lane);
  const bool crosses_solid =
      &own != &lane && (own.flags & solid_towards(&lane > &own ? kLeft : kRight));
  const float cost = crosses_solid ? (patience_.is_stuck ? kLastResort : 1) * kSolidLineCost : 0;

  // The reference line is known to stay on the road.
  const Slice& here = road_.slice(ego.s);
  if (here.is_tight || std::abs(body.center.y - here.line_offset) < kOnLine) return cost;
  float over_edge = 0;
  for (float end : {-1.0f, 1.0f}) {
    const Vector point = body.center + end * body.half_length * body.direction;
    const Slice& there = road_.slice(point.x + 1);
    const float outside = max(point.y - there.left_edge, there.right_edge - point.y);
    over_edge = max(over_edge, outside + body.half_width + kFromEdge);
  }
  return cost + kOffRoadCost * over_edge * min(ego.speed / kCrawl, 1.0f);
}

bool SearchSpace::may_change(const Waypoint& ego, int side) const {
  constexpr float kLeastRoom = 5, kCrossingTime = 1.8f;  // m, s
  constexpr float kReturnRoom = 30, kReturnTime = 7;     // m, s
  const Strip& from = road_.nearest_strip(ego.s, ego.lane);
  const Strip* to = road_.strip_beside(ego.s, ego.lane, side);
  // A change that the plan does not see to its end would seem to be free.
  if (!to || steps_ - ego.step <= 2 * kStepsPerStage) return false;
  const Strip& own = road_.nearest_strip(ego.s, ego.offset);
  if (to == &own) return true;  // it gives up a change
  // One change may run into the next, but not skip a lane.
  if (&from != &own) return false;
  const bool leaves_route = to->changes_needed > from.changes_needed || to->way < from.way - 1;
  if (leaves_route && travelled(ego) >= rules_.obstructed &&
      to->way < kReturnRoom + style_.by_caution(1, kReturnTime) * to->limit)
    return false;
  // A solid line is crossed only by one who has long had no other way on.
  const bool is_stuck = patience_.is_stuck && (from.way < 1 || rules_.obstructed > 0);
  return is_stuck || from.open_for[side == kLeft] > kLeastRoom + kCrossingTime * ego.speed;
}

// The changes that the route needs from a lane, each counted as far as it is due.
float SearchSpace::changes_due(const Waypoint& ego, const Strip& lane) const {
  constexpr float kDueTime = 12, kFading = 8;  // s for each change, and s more
  constexpr float kLeast = 0.05f;
  if (lane.changes_needed == 0 || travelled(ego) < rules_.obstructed) return 0;
  const auto changes = static_cast<float>(lane.changes_needed);
  const float spare = (travelled(ego) + lane.way) / lane.limit - kDueTime * changes;  // s
  return changes * clamp(1 - spare / kFading, kLeast, 1.0f);
}

// For each second.
float SearchSpace::cost_of_wrong_lane(const Waypoint& ego) const {
  const Strip& lane = road_.nearest_strip(ego.s, ego.offset);
  return kWrongLaneTime * lane.limit * changes_due(ego, lane);
}

// From the lane at `offset`. Each is the harder the less road there is for it, and the further the
// ego has fallen below the speed of the traffic.
float SearchSpace::cost_of_changes_left(const Waypoint& ego, float offset) const {
  constexpr float kAmpleTime = 7;  // s for each change
  constexpr float kSlowest = 10;   // m/s below the limit that traffic drives
  constexpr float kLatenessCost = 0.22f, kSlownessCost = 1.5f;  // for each (m/s)^2
  const Strip& lane = road_.nearest_strip(ego.s, offset);
  if (lane.changes_needed == 0) return 0;
  const float time_for_each =
      (travelled(ego) + lane.way) / lane.limit / static_cast<float>(lane.changes_needed);
  const float lateness = square(lane.limit) * clamp(1 - time_for_each / kAmpleTime, 0.0f, 1.0f);
  const float slowness = square(max(lane.limit - kSlowest - ego.speed, 0.0f));
  return changes_due(ego, lane) *
         (kChangeLeftTime * lane.limit + kLatenessCost * lateness + kSlownessCost * slowness);
}

}  // namespace lanewise
