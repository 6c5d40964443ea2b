#include "learning/reward.hpp"

#include "driving/idm.hpp"
#include "driving/lane_tracker.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kLaneWidth = 3.5f;    // m; the unit of distance from the goal's lane
constexpr float kSpeedingFactor = 5;  // how much more too much speed costs than more speed earns

bool has_missed_goal(const World& world) {
  return world.goal && world.goal->is_missed(world.vehicles.place(world.ego));
}

// 1 on the centre line of a lane that leads to the goal, 1/2 a lane away, and so on.
float nearness_to_goal_lane(const World& world) {
  if (has_missed_goal(world)) return 0;
  const Place place = world.vehicles.place(world.ego);
  const int changes = world.goal ? world.goal->lane_changes(place.lane) : 0;
  const Abreast target = world.map->shifted(place, changes);
  const float offset = target.place ? target.offset : kLaneWidth * static_cast<float>(changes);
  return 1 / (1 + std::abs(offset - world.vehicles.offset[world.ego]) / kLaneWidth);
}

// Zero once an episode has terminated, or the shaping would favour some endings.
float potential_of(const World& world, float nearness) {
  return world.outcome == Outcome::kRunning || world.outcome == Outcome::kTimeout ? nearness : 0;
}

// From 0 with room to spare to 1 bumper to bumper, in the lanes that the ego is in or heading for.
float closeness_of(const World& world) {
  constexpr float kRoomAtRest = 1, kRoomTime = 0.1f;  // m, s
  const Vehicles& vehicles = world.vehicles;
  constexpr float kRange = 40;  // m between axles; enough for the longest lorry
  const auto nearest = [](const Corridor& corridor) {
    return min(corridor.leader(0, kRange).gap, corridor.follower(kRange).gap);
  };
  float gap = nearest({world, world.ego, kBody});
  if (vehicles.side_claim[world.ego])
    gap = min(gap, nearest({world, world.ego, vehicles.side_place(world.ego), kBody}));
  return square(clamp(1 - gap / (kRoomAtRest + kRoomTime * vehicles.speed[world.ego]), 0.0f, 1.0f));
}

}  // namespace

RewardBaseline::RewardBaseline(const World& world)
    : time(world.time),
      heading(world.vehicles.heading[world.ego]),
      speed(world.vehicles.speed[world.ego]),
      potential(potential_of(world, nearness_to_goal_lane(world))) {}

RewardTerms reward_terms(const RewardBaseline& before, const World& after, const Reward& reward) {
  const Vehicles& vehicles = after.vehicles;
  const int ego = after.ego;
  const auto duration = static_cast<float>(after.time - before.time);
  const float speed = vehicles.speed[ego];

  // Progress along the lane, while it still leads to the goal, so that circling earns nothing. Its
  // sum is bounded by the way to the goal, so nothing is gained by putting off the arrival either.
  const float limit = after.map->lane(vehicles.place(ego).lane).speed_limit;
  const float progress =
      has_missed_goal(after) ? 0 : min(speed * vehicles.cos_error[ego] / limit, 1.0f);
  const float excess = max(speed / limit - 1, 0.0f);

  const float longitudinal = (speed - before.speed) / duration;
  const float lateral = speed * wrap_angle(vehicles.heading[ego] - before.heading) / duration;
  const float strain =
      square(longitudinal / kFirmBraking) + square(lateral / kMaxLateralAcceleration);

  const float nearness = nearness_to_goal_lane(after);
  RewardTerms terms{static_cast<float>(after.outcome == Outcome::kSuccess),
                    -static_cast<float>(after.outcome == Outcome::kCollision),
                    -static_cast<float>(after.outcome == Outcome::kOffroad),
                    duration * (progress - kSpeedingFactor * excess),
                    -duration,
                    -duration * min(strain, 4.0f),
                    -duration * closeness_of(after),
                    -duration * (1 - nearness),
                    reward.discount * potential_of(after, nearness) - before.potential};
  for (std::size_t k = 0; k < terms.size(); ++k) terms[k] *= reward.weights[k];
  return terms;
}

}  // namespace lanewise
