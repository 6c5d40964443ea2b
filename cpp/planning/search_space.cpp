#include "planning/search_space.hpp"

#include "motion/lane_tracker.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr float kDiscount = 0.985f;  // for each step

// What a plan's end is worth.
constexpr float kMomentum = 1.5f;       // s for which its speed is counted on
constexpr float kOpenRoadWorth = 0.4f;  // for each free metre ahead,
constexpr float kOpenRoad = 50;         // up to this many

// Costs for each second, and for each
constexpr float kAccelerationCost = 0.01f;  // (m/s^2)^2
constexpr float kSwervingCost = 0.02f;      // (m/s^2)^2 sideways
constexpr float kSkiddingCost = 10;         // (m/s^2)^2 sideways beyond the lane tracker's limit
constexpr float kWrongLaneCost = 8;         // lane change still needed
constexpr float kBlockingCost = 3;          // m/s too slow in a junction
constexpr float kTailgatingCost = 0.1f;     // (m/s)^2 too fast for the vehicle ahead
constexpr float kCrowdingCost = 150;        // metre inside another vehicle's margin
constexpr float kOffRoadCost = 2000;        // metre over the edge
constexpr float kCollisionCost = 3000;      // vehicle touched
constexpr float kArrivalReward = 3;         // goal stopped in

// Costs for each
constexpr float kJerkCost = 0.02f;       // (m/s^2)^2 by which the acceleration changes
constexpr float kLaneChangeCost = 0.5f;  // new target lane
constexpr float kCuttingInCost = 20;     // metre of gap that the new follower lacks

constexpr float kSpeedResponse = 0.2f;   // s within which the ego settles on its safe speed
constexpr float kClosingBraking = 6.5f;  // m/s^2 that it counts on to match a leader's speed
constexpr float kMargin = 0.25f;         // m around a moving vehicle
constexpr float kLeastGap = 0.5f;        // m, bumper to bumper
constexpr float kCrawl = 1;              // m/s

int steps_to_next_second(double time) {
  const double left = std::floor(time + kTimeTolerance) + 1 - time;
  return clamp(static_cast<int>(std::lround(left / kPlanningStep)), 1, kStepsPerStage);
}

// How far two boxes reach into each other; negative if they are apart.
float depth_of_overlap(const Box& a, const Box& b) {
  float depth = kInfinity;
  for (Vector axis : {a.direction, left_of(a.direction), b.direction, left_of(b.direction)}) {
    depth = min(depth, a.reach(axis) + b.reach(axis) - std::abs(dot(b.center - a.center, axis)));
  }
  return depth;
}

bool goes_along(const PredictedVehicle& other) { return other.box.direction.x > 0.7f; }

// What stands still can be passed closely.
float side_margin(const PredictedVehicle& other) { return other.speed < kCrawl ? 0.1f : kMargin; }

// A crossing vehicle gets more: its timing is uncertain, and Frenet coordinates distort it.
Box with_margin(const PredictedVehicle& other) {
  constexpr float kCrossingTime = 0.6f, kCrossingBerth = 1;  // s, m
  const float across = std::abs(other.box.direction.y);
  const bool crosses = !goes_along(other) && other.speed > kCrawl;
  Box box = other.box;
  box.half_length += kMargin + kCrossingTime * other.speed * across;
  box.half_width += side_margin(other) + (crosses ? kCrossingBerth * across : 0);
  return box;
}

// The cost, for each second, of being near another vehicle or in it. If every plan crashes, the
// gentlest crash is the cheapest.
float cost_of_nearness(const Box& body, float speed, const PredictedVehicle& other) {
  const float depth = depth_of_overlap(body, with_margin(other));
  if (depth <= 0) return 0;
  const float impact = norm(other.speed * other.box.direction - speed * body.direction);
  const float crash = overlap(body, other.box) ? kCollisionCost * (1 + 0.1f * square(impact)) : 0;
  return kCrowdingCost * depth + crash;
}

// The speed from which the ego can come down to a leader's with `spare` metres to do it in.
float speed_behind(float leader_speed, float spare) {
  constexpr float kSettling = 0.8f;  // 1/s at which a gap that is too short is made good
  constexpr float kEasing = 0.5f;    // s; flattens the root, which is too steep near the leader
  if (spare < 0) return max(leader_speed + kSettling * spare, 0.0f);
  const float lag = kEasing * kClosingBraking;
  return leader_speed + std::sqrt(square(lag) + 2 * kClosingBraking * spare) - lag;
}

// The speed from which the ego stops with ease just before the next junction.
float speed_to_give_way(const FrenetRoad& road, const Waypoint& ego) {
  constexpr float kBraking = 2.5f, kLag = 0.6f;  // m/s^2, s
  const float way = road.slice(ego.s).to_junction - kLag * ego.speed;
  return std::sqrt(2 * kBraking * max(way, 0.0f));
}

// The gap that a driver needs when the ego pulls in ahead of it.
float gap_for_follower(float its_speed, float ego_speed, float time_headway) {
  constexpr float kReaction = 0.3f, kBraking = 4;  // s, m/s^2
  const float closing = its_speed - ego_speed;
  return kLeastGap + max(0.5f * time_headway * its_speed + kReaction * closing, 0.0f) +
         square(max(closing, 0.0f)) / (2 * kBraking);
}

// The gap to keep to a leader in the target lane. If it stands, that leaves room to pull out.
float gap_to_follow(float its_speed, float time_headway, bool has_other_lanes) {
  constexpr float kQueueGap = 1, kPullOutGap = 5;  // m
  const float slowness = has_other_lanes ? max(1 - its_speed / 3.5f, 0.0f) : 0;
  return std::lerp(kQueueGap, kPullOutGap, slowness) + time_headway * its_speed;
}

// The gap to keep to a leader that the ego's nose has yet to get `to_clear` metres aside of.
float gap_to_pass(float its_speed, float time_headway, float to_clear) {
  return kLeastGap + (its_speed < kCrawl ? 0.9f * to_clear : 0.5f * time_headway * its_speed);
}

}  // namespace

SearchSpace::SearchSpace(const View& view, const Preferences& preferences, float acceleration,
                         float bend)
    : world_(view.world),
      preferences_(preferences),
      body_(world_.users.body(view.slot)),
      first_stage_(std::floor(world_.time + kTimeTolerance)),
      steps_(steps_to_next_second(world_.time) + kStepsPerStage * (preferences.horizon - 1)),
      road_(world_, preferences.desired_speed, static_cast<float>(steps_) * kPlanningStep),
      forecast_(world_, road_, steps_),
      weights_{1} {
  constexpr float kFarthestAside = 8, kLeastAlignment = 0.3f;  // m, and a cosine
  while (std::ssize(weights_) <= steps_) weights_.push_back(weights_.back() * kDiscount);

  const RoadUsers& users = world_.users;
  const auto [s, offset, tangent] =
      road_.project_from(FrenetRoad::kStart, users.position(view.slot));
  const Vector facing = in_frame(tangent, users.direction(view.slot));
  is_lost_ = facing.x < kLeastAlignment || std::abs(s - FrenetRoad::kStart) > kFarthestAside ||
             std::abs(offset - road_.nearest_strip(s, offset).center) > kFarthestAside;
  start_ = {.s = s,
            .offset = offset,
            .slope = facing.y / max(facing.x, kLeastAlignment),
            .bend = bend,
            .speed = users.speed[view.slot],
            .acceleration = acceleration,
            .target = road_.project_from(s, target_point(view)).offset};

  const Box body = body_at(start_);
  for (const PredictedVehicle& other : forecast_.at(0, 0)) {
    const Vector apart = body.center - other.box.center;
    if (goes_along(other) && apart.x > body.half_length + other.reach.x &&
        std::abs(apart.y) < body.reach({0, 1}) + other.reach.y) {
      start_.followers |= other.bit;
    }
  }
  assess(start_);
  start_.cost = 0;
}

void SearchSpace::aim(Waypoint& ego, float offset) const {
  ego.target = offset;
  const float cost = ego.cost;
  assess(ego);  // for the new lane's safe speed
  ego.cost = cost + weights_[ego.step] * kLaneChangeCost;
}

bool SearchSpace::nears_junction(const Waypoint& ego) const {
  constexpr float kAmple = 12;  // m/s to spare
  return speed_to_give_way(road_, ego) < ego.speed + kAmple;
}

float SearchSpace::estimated_cost(const Waypoint& ego) const {
  return ego.cost - weights_[ego.step] * (kMomentum * min(ego.speed, ego.safe_speed) +
                                          kOpenRoadWorth * ego.open_road);
}

// One step along the road. Returns the `s` gained.
float SearchSpace::roll(Waypoint& ego, Pace pace) const {
  float top = ego.safe_speed;
  if (pace.gives_way) top = min(top, speed_to_give_way(road_, ego));
  const float allowed = min(pace.acceleration, (top - ego.speed) / kSpeedResponse);
  const float speed = max(ego.speed + max(allowed, -kMaxBraking) * kPlanningStep, 0.0f);
  const float reached = (speed - ego.speed) / kPlanningStep;
  const float stretch = max(1 - road_.slice(ego.s).line.curvature * ego.offset, 0.25f);
  const float travelled = 0.5f * (ego.speed + speed) * kPlanningStep;
  const float gained = travelled / std::sqrt(square(stretch) + square(ego.slope));

  ego.cost += weights_[ego.step] * (kAccelerationCost * square(reached) * kPlanningStep +
                                    kJerkCost * square(reached - ego.acceleration) - gained);
  ++ego.step;
  ego.s += gained;
  ego.speed = speed;
  ego.acceleration = reached;
  return gained;
}

Box SearchSpace::body_at(const Waypoint& ego) const {
  const Vector direction = (1 / std::sqrt(1 + square(ego.slope))) * Vector{1, ego.slope};
  return body_.box({ego.s, ego.offset}, direction);
}

// Charges for the ego's new place, and finds its safe speed there.
void SearchSpace::assess(Waypoint& ego) const {
  const Strip& lane = road_.nearest_strip(ego.s + kSpeedResponse * ego.speed, ego.target);
  ego.target = lane.center;
  ego.safe_speed = min(lane.speed, kTopSpeed);
  const Box body = body_at(ego);
  const float cost = cost_of_road(ego, body) * kPlanningStep + meet_traffic(ego, body);
  ego.cost += weights_[ego.step] * cost;
}

// For each second.
float SearchSpace::cost_of_road(const Waypoint& ego, const Box& body) const {
  constexpr float kJunctionSpeed = 3;  // m/s
  constexpr float kSwing = 1.2f;       // m of margin to the edge, times the heading error's sine
  const float sideways = square(ego.speed) * std::abs(ego.bend);
  float cost = kSwervingCost * square(sideways) +
               kSkiddingCost * square(max(sideways - kMaxLateralAcceleration, 0.0f));

  const Strip& lane = road_.nearest_strip(ego.s, ego.offset);
  cost += kWrongLaneCost * static_cast<float>(lane.changes_needed);
  if (lane.is_last_stop) cost -= kArrivalReward;
  if (road_.slice(ego.s).is_junction) cost += kBlockingCost * max(kJunctionSpeed - ego.speed, 0.0f);

  // In a tight bend the map's own guidance steers, which is known to stay on the road.
  const Vector nose = body.center + body.half_length * body.direction;
  const Slice& ahead = road_.slice(nose.x);
  const float over_edge = max(nose.y - ahead.left_edge, ahead.right_edge - nose.y) +
                          body.half_width + kSwing * std::abs(body.direction.y);
  const float astray = ahead.line.flags & kTight ? 0 : max(over_edge, 0.0f);
  const float beyond_full_lock = max(std::abs(ego.bend) * body_.wheelbase - 1, 0.0f);
  return cost + kOffRoadCost * (astray + beyond_full_lock) * min(ego.speed / kCrawl, 1.0f);
}

// The cost of one step among the others. Also notes who follows the ego, and who holds it up.
float SearchSpace::meet_traffic(Waypoint& ego, const Box& body) const {
  constexpr float kBehind = 25;  // m within which followers are heeded
  constexpr float kNear = 8;     // m beyond which margins are ignored
  const float headway = preferences_.time_headway;
  const Vector reach{body.reach({1, 0}), body.reach({0, 1})};
  const float nose_offset = body.center.y + body.half_length * body.direction.y;
  const bool has_other_lanes = road_.slice(ego.s).strip_count > 1;

  const float slack = reach.x + forecast_.longest_reach();
  const float closing = max(ego.speed - forecast_.lowest_speed(ego.step), 0.0f);
  const float heeded =
      kNear + headway * ego.speed + closing + square(closing) / (2 * kClosingBraking);
  const float farthest = body.center.x + slack + max(heeded, kOpenRoad);

  float cost = 0, speed_in_traffic = kInfinity, speed_in_path = kInfinity;
  ego.open_road = kOpenRoad;
  for (const PredictedVehicle& other : forecast_.at(ego.step, body.center.x - slack - kBehind)) {
    if (other.box.center.x > farthest) break;
    const Vector apart = other.box.center - body.center;
    const float gap = std::abs(apart.x) - reach.x - other.reach.x;
    const float gap_aside = std::abs(apart.y) - reach.y - other.reach.y;
    if (ego.followers & other.bit) {
      if (gap_aside > 2 * kMargin && gap > 0) ego.followers &= ~other.bit;
      continue;
    }
    if (gap < kNear && gap_aside < (goes_along(other) ? side_margin(other) : kNear)) {
      cost += cost_of_nearness(body, ego.speed, other) * kPlanningStep;
    }
    if (gap <= 0 || !(goes_along(other) || other.speed < kCrawl)) continue;

    if (apart.x < 0) {
      if (gap_aside > 0.5f * kMargin) continue;
      ego.followers |= other.bit;
      cost += kCuttingInCost * max(gap_for_follower(other.speed, ego.speed, headway) - gap, 0.0f);
      continue;
    }
    const float width = body.half_width + other.reach.y + side_margin(other);
    const float to_clear = width - std::abs(other.box.center.y - nose_offset);
    const bool is_in_target = std::abs(other.box.center.y - ego.target) < width;
    if (!is_in_target && to_clear <= 0) continue;
    const float its_speed = max(other.speed * other.box.direction.x, 0.0f);
    const float wanted_gap = is_in_target ? gap_to_follow(its_speed, headway, has_other_lanes)
                                          : gap_to_pass(its_speed, headway, to_clear);
    const float speed = speed_behind(its_speed, gap - wanted_gap);
    speed_in_traffic = min(speed_in_traffic, speed);
    if (to_clear > 0) speed_in_path = min(speed_in_path, speed);
    if (is_in_target) ego.open_road = min(ego.open_road, gap);
  }
  ego.is_held_up = speed_in_traffic < ego.safe_speed;
  ego.safe_speed = min(ego.safe_speed, speed_in_traffic);
  return cost + kTailgatingCost * square(max(ego.speed - speed_in_path, 0.0f)) * kPlanningStep;
}

}  // namespace lanewise
