#include "learning/reward.hpp"

#include "driving/idm.hpp"
#include "driving/lane_tracker.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kLaneWidth = 3.5f;    // m; the unit of distance from the goal's lane
constexpr float kSpeedingFactor = 5;  // how much more too much speed costs than more speed earns

bool has_missed_goal(const World& world, int slot) {
  const auto& goal = world.goal_of(slot);
  return goal && goal->is_missed(world.vehicles.place(slot));
}

// 1 on the centre line of a lane that leads to the goal, 1/2 a lane away, and so on.
float nearness_to_goal_lane(const World& world, int slot) {
  if (has_missed_goal(world, slot)) return 0;
  const Place place = world.vehicles.place(slot);
  const auto& goal = world.goal_of(slot);
  const int changes = goal ? goal->lane_changes(place.lane) : 0;
  const Abreast target = world.map->shifted(place, changes);
  const float offset = target.place ? target.offset : kLaneWidth * static_cast<float>(changes);
  return 1 / (1 + std::abs(offset - world.vehicles.offset[slot]) / kLaneWidth);
}

// Zero once an episode has terminated, or the shaping would favour some endings.
float potential_of(Outcome outcome, float nearness) {
  return outcome == Outcome::kRunning || outcome == Outcome::kTimeout ? nearness : 0;
}

// From 0 with room to spare to 1 bumper to bumper, in the lanes that a car is in or heading for.
float closeness_of(const World& world, int slot) {
  constexpr float kRoomAtRest = 1, kRoomTime = 0.1f;  // m, s
  const Vehicles& vehicles = world.vehicles;
  constexpr float kRange = 40;  // m between axles; enough for the longest lorry
  const auto nearest = [](const Corridor& corridor) {
    return min(corridor.leader(0, kRange).gap, corridor.follower(kRange).gap);
  };
  float gap = nearest({world, slot, kBody});
  if (vehicles.side_claim[slot])
    gap = min(gap, nearest({world, slot, vehicles.side_place(slot), kBody}));
  return square(clamp(1 - gap / (kRoomAtRest + kRoomTime * vehicles.speed[slot]), 0.0f, 1.0f));
}

}  // namespace

RewardBaseline::RewardBaseline(const World& world, int slot)
    : time(world.time),
      heading(world.vehicles.heading[slot]),
      speed(world.vehicles.speed[slot]),
      potential(potential_of(world.outcome_of(slot), nearness_to_goal_lane(world, slot))) {}

RewardTerms reward_terms(const RewardBaseline& before, const World& after, int slot,
                         const Reward& reward) {
  const Vehicles& vehicles = after.vehicles;
  const Outcome outcome = after.outcome_of(slot);
  const auto duration = static_cast<float>(after.time - before.time);
  const float speed = vehicles.speed[slot];

  // Progress along the lane, while it still leads to the goal, so that circling earns nothing. Its
  // sum is bounded by the way to the goal, so nothing is gained by putting off the arrival either.
  const float limit = after.map->lane(vehicles.place(slot).lane).speed_limit;
  const float progress =
      has_missed_goal(after, slot) ? 0 : min(speed * vehicles.cos_error[slot] / limit, 1.0f);
  const float excess = max(speed / limit - 1, 0.0f);

  const float longitudinal = (speed - before.speed) / duration;
  const float lateral = speed * wrap_angle(vehicles.heading[slot] - before.heading) / duration;
  const float strain =
      square(longitudinal / kFirmBraking) + square(lateral / kMaxLateralAcceleration);

  const float nearness = nearness_to_goal_lane(after, slot);
  RewardTerms terms{static_cast<float>(outcome == Outcome::kSuccess),
                    -static_cast<float>(outcome == Outcome::kCollision),
                    -static_cast<float>(outcome == Outcome::kOffroad),
                    duration * (progress - kSpeedingFactor * excess),
                    -duration,
                    -duration * min(strain, 4.0f),
                    -duration * closeness_of(after, slot),
                    -duration * (1 - nearness),
                    reward.discount * potential_of(outcome, nearness) - before.potential};
  for (std::size_t k = 0; k < terms.size(); ++k) terms[k] *= reward.weights[k];
  return terms;
}

}  // namespace lanewise
