// The ego among those on its own road: whom it follows, whom it cuts in on, and whom it touches.
#include "driving/pass_planning.hpp"
#include "driving/perception.hpp"
#include "planning/search_space.hpp"

namespace lanewise {

namespace {

// Costs for each second, and for each metre
constexpr float kGrazingCost = 1500;  // inside another's margin
constexpr float kCrowdingCost = 150;  // inside the wider one that the ego leaves as it swerves
constexpr float kTailgatingCost = 6;  // that the ego is nearer to its leader than half its headway

constexpr float kCuttingInCost = 50;  // for each metre that a new follower lacks to be safe
constexpr float kRudeTime = 10;       // s at the speed limit, for each second of a rude lane change

constexpr float kBoldness = 0.9f;  // m/s^2, in the greatest haste
constexpr float kAlong = 0.7f;     // cosine

// How far two boxes reach into each other; negative if they are apart.
float depth_of_overlap(const Box& a, const Box& b) {
  float depth = kInfinity;
  for (Vector axis : {a.direction, left_of(a.direction), b.direction, left_of(b.direction)}) {
    depth = min(depth, a.reach(axis) + b.reach(axis) - std::abs(dot(b.center - a.center, axis)));
  }
  return depth;
}

// The faster another passes, the more room a swerving ego leaves it, in metres.
float margin_in_swerve(float speed, const Occupant& other) {
  constexpr float kPassingTime = 0.1f, kFastPass = 9;  // s, m/s
  return other.bit ? kPassingTime * min(std::abs(other.speed - speed), kFastPass) : 0;
}

// For each second. It is hardly the ego's doing while it stands.
float cost_of_nearness(const Box& body, float speed, const Occupant& other, float margin) {
  const float depth = depth_of_overlap(body, other.box);
  if (depth <= -margin) return 0;
  const float impact = norm(other.speed * other.box.direction - speed * body.direction);
  const float cost = kCrowdingCost * (depth + margin) +
                     kGrazingCost * max(depth + other.margin, 0.0f) +
                     (depth > 0 ? collision_cost(impact) : 0);
  return cost * min(0.1f * other.speed + speed, 1.0f);
}

float cost_of_cutting_in(const Style& style, float speed, Obstacle behind) {
  constexpr float kReaction = 0.3f, kBraking = 4;  // s, m/s^2
  const float headway = style.by_caution(0.01f, 0.33f), closing = behind.speed - speed;
  const float safe = kLastGap + max(headway * behind.speed + kReaction * closing, 0.0f) +
                     square(max(closing, 0.0f)) / (2 * kBraking);
  return kCuttingInCost * max(safe - behind.gap, 0.0f);
}

}  // namespace

// One to follow, and how closely. The default is nobody.
struct SearchSpace::Leader {
  Obstacle ahead;
  float least_gap = 0, headway = 0;  // m, s
  bool is_on_line = false;           // if not, the ego is steering clear of it

  // Of two, the one matters more that has less of this.
  float room_in_a_second() const { return ahead.gap + ahead.speed - least_gap; }
};

// The cost of one step. Also notes who follows the ego, and lowers what it is allowed.
float SearchSpace::meet_traffic(Waypoint& ego, const Box& body) const {
  const Vector reach{body.reach({1, 0}), body.reach({0, 1})};
  const float swerving = std::abs(ego.target - ego.offset) > 1 ? style_.caution : 0;
  float cost = 0;
  Obstacle behind;  // in the target lane, while the ego is not yet in its way
  Leader on_line, being_passed;
  for (const Occupant& other : forecast_.occupants(ego.step)) {
    const Vector apart = other.box.center - body.center;
    const float gap = std::abs(apart.x) - reach.x - other.reach.x;
    const float gap_aside = std::abs(apart.y) - reach.y - other.reach.y;
    if (ego.followers & other.bit) {
      if (gap_aside > kLastGap && gap > 0) ego.followers &= ~other.bit;
      continue;
    }
    const float margin = other.margin + swerving * margin_in_swerve(ego.speed, other);
    // One who has stopped close beside its tail must not keep the ego from driving off.
    const bool counts = other.bit || apart.x >= 0 || overlap(body, other.box);
    if (max(gap, gap_aside) < margin && counts)
      cost += cost_of_nearness(body, ego.speed, other, margin) * kPlanningStep;

    if (apart.x >= 0) {
      const Leader leader = as_leader(ego, body, other, gap);
      Leader& rival = leader.is_on_line ? on_line : being_passed;
      if (leader.room_in_a_second() < rival.room_in_a_second()) rival = leader;
    } else if (gap > 0 && other.box.direction.x >= kAlong) {
      if (gap_aside <= other.margin) {
        ego.followers |= other.bit;
        cost += cost_of_cutting_in(style_, ego.speed, {gap, other.speed});
      } else if (gap < behind.gap && std::abs(other.box.center.y - ego.lane) < kNarrowestLane / 2) {
        behind = {gap, other.speed};
      }
    }
  }
  if (behind.gap < kInfinity && std::abs(ego.lane - ego.offset) > 1) {
    const float rude =
        max(patience_.to_overtake * rudeness(ego.speed, behind, kBoldness * patience_.haste),
            sure_rudeness(ego.speed, behind));
    // It is no less rude in slow traffic, where a second is worth little.
    constexpr float kSlowest = 20;  // m/s
    cost += style_.caution * kRudeTime * max(ego.outlook, kSlowest) * rude * kPlanningStep;
  }
  cost += follow(ego, being_passed);
  return cost + follow(ego, on_line);
}

// For one who is `gap` metres ahead. It is nobody if it is not in the ego's way.
SearchSpace::Leader SearchSpace::as_leader(const Waypoint& ego, const Box& body,
                                           const Occupant& other, float gap) const {
  // Once it is alongside, only touching counts.
  const float width = body.half_width + other.reach.y + (gap > 0 ? other.margin : 0);
  const float nose_offset = body.center.y + body.half_length * body.direction.y;
  const float to_clear = width - std::abs(other.box.center.y - nose_offset);
  const bool is_on_line = std::abs(other.box.center.y - ego.lane - shift_at(ego.s + gap)) < width;
  if (to_clear <= 0 && !(is_on_line && (gap > 0 || other.speed < kCrawl))) return {};

  const float along = other.speed * other.box.direction.x;
  Obstacle ahead{gap, max(along, 0.0f), other.braking};
  if (along < -kCrawl) {
    // An oncoming vehicle waits for a pass that has begun, and needs room to end its own.
    if (rules_.shift != 0) return {};
    ahead = {gap - square(along) / (2 * kFirmestInComfort) - kPullOutRoom};
  }
  if (is_on_line) {
    // Behind a slow one, the ego leaves itself room to pull out if it may come to want that.
    const bool has_lanes = road_.slice(ego.s).strip_count > 1;
    float room = has_lanes && (!other.bit || ego.wants_other_lane) ? kPullOutRoom : 0;
    if (other.stays_put && (has_lanes || (road_.nearest_strip(ego.s, ego.lane).flags & kTwoWay)))
      room = pull_out_room(world_.users, world_.ego);
    const float slowness = max(1 - ahead.speed / kWalkingPace, 0.0f);
    // To get to a gap in the next lane, it may close up for a while.
    constexpr float kClosingUp = 0.65f;
    const bool seeks_gap =
        ego.wants_other_lane && changes_due(ego, road_.nearest_strip(ego.s, ego.lane)) >= 1;
    return {ahead, max(style_.standing_gap, slowness * room),
            (seeks_gap ? kClosingUp : 1) * style_.time_headway, true};
  }

  // It need not slow down for one whom it will be clear of in good time.
  const float headway = 0.6f * style_.time_headway;
  const float sideways = clamp(0.3f * ego.speed, 0.1f, 0.8f * style_.steering.fastest_approach);
  const float seconds = to_clear / sideways + style_.by_caution(0.2f, 1.2f);
  const float gap_then = gap - seconds * max(ego.speed - ahead.speed, 0.0f);
  if (gap_then > style_.standing_gap + headway * ahead.speed && ahead.braking < style_.easy_braking)
    return {};
  return {ahead, kLastGap + (ahead.speed < kCrawl ? 0.9f * to_clear : 0), headway};
}

// Lowers what the ego is allowed and what its lane promises, and returns the cost of one step.
float SearchSpace::follow(Waypoint& ego, const Leader& leader) const {
  constexpr float kOutlookTime = 6;  // s in which the ego would use up the spare room
  const auto& [ahead, least_gap, headway, is_on_line] = leader;
  if (ahead.gap == kInfinity) return 0;
  ego.allowed = min(ego.allowed, style_.to_follow(ahead, ego.speed, least_gap, headway));
  const float promised = ahead.speed + (ahead.gap - headway * ahead.speed) / kOutlookTime;
  if (is_on_line && promised < ego.outlook) {
    ego.outlook = max(promised, 0.0f);
    ego.wants_other_lane = road_.slice(ego.s).strip_count > 1;
  }
  const float closest = min(0.55f * style_.time_headway, 1.0f) * ego.speed;
  return kTailgatingCost * max(closest - max(ahead.gap, 0.0f), 0.0f) * kPlanningStep;
}

}  // namespace lanewise
