#include "planning/search_space.hpp"

#include "driving/perception.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr float kDiscount = 0.981f;  // for each step

// The seconds for which the speed at a plan's end, and its lane's outlook, are counted on.
constexpr float kMomentum = 1.4f, kOutlookWorth = 3.4f;

// Costs for each second, and for each
constexpr float kAccelerationCost = 0.04f;  // (m/s^2)^2
constexpr float kHarshnessCost = 300;       // m/s^2 of braking beyond comfort

int steps_to_next_second(double time) {
  const double left = std::floor(time + kTimeTolerance) + 1 - time;
  return clamp(static_cast<int>(std::lround(left / kPlanningStep)), 1, kStepsPerStage);
}

}  // namespace

SearchSpace::SearchSpace(World& world, const Command& command, const Style& style, int stages,
                         const Handling& handling)
    : world_(world),
      style_(style),
      body_(world.users.body(world.ego)),
      stages_(stages),
      steps_(steps_to_next_second(world.time) + kStepsPerStage * (stages - 1)),
      held_back_(handling.held_back),
      road_(world, style, static_cast<float>(steps_) * kPlanningStep, handling.line),
      origin_(road_.project_from(road_.abreast(), world.users.position(world.ego))),
      rules_(read_rules(world, command, style, road_, origin_)),
      forecast_(world, road_, origin_.along, steps_),
      patience_(patience_of(world, held_back_, rules_.stop)),
      weights_{1} {
  constexpr float kFarthestAside = 8, kLeastAlignment = 0.3f;  // m, and a cosine
  while (std::ssize(weights_) <= steps_) weights_.push_back(weights_.back() * kDiscount);

  const auto [s, offset, tangent] = origin_;
  const Vector facing = in_frame(tangent, world.users.direction(world.ego));
  is_lost_ = !(facing.x > kLeastAlignment && std::abs(s - road_.abreast()) < kFarthestAside &&
               std::abs(offset - road_.nearest_strip(s, offset).center) < kFarthestAside);
  start_ = {.s = s,
            .offset = offset,
            .sine = facing.y,
            .bend = handling.line ? handling.curvature - road_.curvature(s) : 0,
            .speed = world.users.speed[world.ego],
            .acceleration = handling.acceleration,
            .lane = road_.project_from(s, target_point({world, world.ego, command})).offset};

  if (is_lost_) return;
  assess(start_, -kInfinity);
  start_.cost = start_.risk = 0;
  // An episode may begin so close to a leader or a line that the ego would be braking already.
  if (world.time == 0) {
    start_.acceleration = min(start_.acceleration, max(start_.allowed, -kFirmestInComfort));
  }
}

bool SearchSpace::drive(Waypoint& ego, Maneuver maneuver, FrenetPath* path) const {
  if (maneuver.pace == Pace::kGiveWay && way_to_give_way(ego) == kInfinity) return false;
  if (maneuver.pace == Pace::kEdgeIn && !may_edge_in(ego)) return false;
  if (maneuver.side != 0) {
    if (!may_change(ego, maneuver.side)) return false;
    const float change_cost = style_.by_caution(0.5f, 8);
    Waypoint aimed = ego;
    aimed.lane = road_.strip_beside(ego.s, ego.lane, maneuver.side)->center;
    assess(aimed, ego.s);  // for what the new lane allows
    aimed.cost = ego.cost + weights_[ego.step] * change_cost;
    aimed.risk = ego.risk;
    ego = aimed;
  }
  do {
    const float last_s = ego.s;
    advance(ego, maneuver.pace);
    assess(ego, last_s);
    if (path) path->push_back(ego);
  } while ((steps_ - ego.step) % kStepsPerStage != 0);
  return true;
}

FrenetPath SearchSpace::drive(Maneuvers& plan) const {
  plan.resize(stages_);
  Waypoint ego = start_;
  FrenetPath path{ego};
  path.reserve(steps_ + 1);
  for (Maneuver& maneuver : plan) {
    if (!drive(ego, maneuver, &path)) drive(ego, maneuver = {}, &path);
  }
  return path;
}

float SearchSpace::estimated_cost(const Waypoint& ego) const {
  float speed = max(ego.speed + 0.5f * min(ego.acceleration, ego.allowed), 0.0f);
  // Or else it would pay to hang back now, and to end with a run at the leader.
  if (ego.step == steps_) speed = min(speed, ego.outlook);
  // A change that has been begun counts as half made.
  const float changes =
      0.5f * (cost_of_changes_left(ego, ego.lane) + cost_of_changes_left(ego, ego.offset));
  return ego.cost +
         weights_[ego.step] * (changes - kMomentum * speed - kOutlookWorth * ego.outlook);
}

float SearchSpace::held_back_after(double duration) const {
  if (start_.speed > 1.5f * kWalkingPace) return 0;
  const bool is_held_back = start_.speed < kWalkingPace && start_.allowed > kFree;
  return held_back_ + (is_held_back ? static_cast<float>(duration) : 0);
}

float SearchSpace::acceleration_for(const Waypoint& ego, Pace pace) const {
  constexpr float kEdging = 0.2f;  // m/s
  switch (pace) {
    case Pace::kGo:
      return style_.acceleration;
    case Pace::kHold:
      return 0;
    case Pace::kEaseOff:
      return -style_.by_caution(2, 1.2f);
    case Pace::kBrake:
      return -style_.by_caution(6, 3.2f);
    case Pace::kGiveWay:
      return max(
          style_.to_stop(way_to_give_way(ego), ego.speed, ego.acceleration, style_.easy_braking),
          -kFirmestInComfort);
    case Pace::kEdgeIn:
      return max((kEdging - ego.speed) / (2 * kPlanningStep), -style_.easy_braking);
    case Pace::kBrakeHard:
      break;
  }
  return -style_.hardest_braking;
}

// One step along the road.
void SearchSpace::advance(Waypoint& ego, Pace pace) const {
  const float wanted = min(acceleration_for(ego, pace), ego.allowed);
  const float acceleration = style_.eased(wanted, ego.acceleration, ego.speed, kPlanningStep);
  const float speed = max(ego.speed + acceleration * kPlanningStep, 0.0f);
  const float distance = 0.5f * (ego.speed + speed) * kPlanningStep;
  ego.acceleration = (speed - ego.speed) / kPlanningStep;
  ego.speed = speed;

  const Slice& here = road_.slice(ego.s);
  const float stretch = max(1 - here.curvature * (ego.offset - here.line_offset), 0.25f);
  ego.bend = style_.bend_for(ego.offset - ego.target, ego.sine, ego.bend, speed, kPlanningStep);
  const float sine = clamp(ego.sine + distance * ego.bend, -0.95f, 0.95f);
  const float mean_sine = 0.5f * (ego.sine + sine);
  ego.s += distance * std::sqrt(1 - min(square(mean_sine), 1.0f)) / (stretch * here.spacing);
  ego.offset += distance * mean_sine;
  ego.sine = sine;

  const float harshness = square(style_.caution) * max(-ego.acceleration - kFirmestInComfort, 0.0f);
  const float effort = kAccelerationCost * style_.by_caution(0.25f, 1) * square(ego.acceleration);
  const float risk = kHarshnessCost * harshness * kPlanningStep;
  ego.cost +=
      weights_[ego.step] * ((effort + cost_of_wrong_lane(ego)) * kPlanningStep + risk - distance);
  ego.risk += weights_[ego.step] * risk;
  ++ego.step;
}

// Charges for the ego's new place, and finds what it may do next. It has come from `last_s`.
void SearchSpace::assess(Waypoint& ego, float last_s) const {
  const Box body = body_.box({ego.s, ego.offset}, {std::sqrt(1 - square(ego.sine)), ego.sine});
  keep_to_lane(ego);
  float risk = cost_of_straying(ego, body) * kPlanningStep;
  risk += meet_traffic(ego, body);
  risk += meet_at_conflicts(ego, last_s);
  ego.cost += weights_[ego.step] * risk;
  ego.risk += weights_[ego.step] * risk;
}

}  // namespace lanewise
