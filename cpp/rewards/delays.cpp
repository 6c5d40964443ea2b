#include "rewards/delays.hpp"

#include "measuring/progress.hpp"

namespace lanewise {

float lateness_of(const World& world, int slot) {
  const auto& [goal, deadline, outcome, is_through_traffic] = world.users.mission[slot];
  if (outcome == Outcome::kSuccess) return 0;
  if (outcome != Outcome::kRunning) return goal || outcome != Outcome::kTimeout;
  if (!goal || !goal->names_place()) return 0;
  const float distance = distance_to_goal(world, slot);
  if (distance == kInfinity) return 1;
  const float needed_speed = distance / max(static_cast<float>(deadline - world.time), 0.01f);
  return square(clamp(2 * needed_speed / world.users.speed_limit[slot] - 1, 0.0f, 1.0f));
}

WayAhead way_ahead(const Sample& sample, const MarginWatch& margin) {
  const RoadUsers& users = sample.world.users;
  WayAhead way{.to_red = distance_to_red(sample.world, sample.ego)};
  if (margin.leader() == kNone) return way;
  const bool is_parked = users.control[users.find(margin.leader())] == Control::kParked;
  (is_parked ? way.to_parked : way.to_queue) = margin.gap();
  return way;
}

float time_lost(const Sample& sample, const WayAhead& way) {
  constexpr float kWaiting = 1, kClosedUp = 6;       // m/s, m
  constexpr float kPatience = 10, kImpatience = 30;  // s between which it grows
  constexpr float kMostMore = 3;                     // times the step's own length
  const RoadUsers& users = sample.world.users;
  const float limit = users.speed_limit[sample.ego];
  const float lost = sample.elapsed * (1 - clamp(sample.lane_velocity().x / limit, 0.0f, 1.0f));
  if (sample.speed >= kWaiting) return lost;
  if (min(way.to_red, way.to_queue) < kClosedUp) return way.to_red < kInfinity ? 0 : lost;
  const float waited = users.wait[sample.ego].until(sample.world.time);
  return lost *
         (1 + kMostMore * clamp((waited - kPatience) / (kImpatience - kPatience), 0.0f, 1.0f));
}

float changes_due(const World& world, int slot) {
  constexpr float kDue = 8, kDistant = 14;  // s at the speed limit, for each change
  const Goal* const goal = world.goal_of(slot);
  const Place place = world.users.place(slot);
  const auto changes = static_cast<float>(goal ? std::abs(goal->lane_changes(place.lane)) : 0);
  if (changes == 0) return 0;
  const float time = goal->last_chance(place) / (changes * world.users.speed_limit[slot]);
  return changes * clamp((kDistant - time) / (kDistant - kDue), 0.0f, 1.0f);
}

bool heads_for_parked_car(const Sample& sample, const WayAhead& way) {
  constexpr float kNear = 15, kNearTime = 3, kClearing = 1.5f;  // m, s more, and m aside
  const Command command = sample.world.users.command(sample.ego);
  return way.to_parked < kNear + kNearTime * sample.speed && command.lane_shift == 0 &&
         std::abs(command.offset) < kClearing;
}

}  // namespace lanewise
