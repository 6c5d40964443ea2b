#include "planning/courtesy.hpp"

#include "driving/right_of_way.hpp"

namespace lanewise {

Patience patience_of(const World& world, float held_back, float stop) {
  constexpr float kUsualPace = 0.5f;                     // of the speed limit
  constexpr float kSettingOff = 4.5f, kLastMoments = 4;  // s
  constexpr float kLongestWait = 30, kAmpleTime = 60;    // s
  constexpr float kShortestHalfLife = 1, kHalfLife = 4;  // s
  constexpr float kTooSlow = 1.5f;                       // m/s
  constexpr float kQueueLength = 50;                     // m
  const RoadUsers& users = world.users;
  const int ego = world.ego;
  const Goal* goal = world.goal_of(ego);
  const float distance = goal ? goal->distance(users.place(ego)) : kInfinity;
  const float way = distance < kInfinity ? distance : 0;
  const float time_left = max(static_cast<float>(users.mission[ego].deadline - world.time), 1.0f);
  const float usual_speed = kUsualPace * users.speed_limit[ego], needed_speed = way / time_left;

  const float spare = time_left - way / usual_speed - kSettingOff;  // s
  const float haste = clamp(1 - spare / kAmpleTime, 0.0f, 1.0f);
  const float half_life = max(kHalfLife * (1 - haste), kShortestHalfLife);
  const float lacking = needed_speed > usual_speed ? needed_speed - users.speed[ego] : 0;
  return {.to_cross = 1 / (1 + square(held_back / half_life)),
          .to_join = clamp(min(spare, kLongestWait - held_back) / kLastMoments, 0.0f, 1.0f),
          .to_overtake = clamp(1 - lacking / kTooSlow, 0.1f, 1.0f),
          .haste = haste,
          .is_stuck = users.wait[ego].until(world.time) > 3 * kPatience && stop > kQueueLength};
}

}  // namespace lanewise
