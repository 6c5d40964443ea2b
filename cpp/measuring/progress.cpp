#include "measuring/progress.hpp"

#include "world/stop_lines.hpp"

namespace lanewise {

float distance_to_goal(const World& world, int ego) {
  const Goal* const goal = world.goal_of(ego);
  return goal && goal->names_place() ? goal->distance(world.users.place(ego)) : kInfinity;
}

float distance_to_red(const World& world, int ego) {
  constexpr float kRange = 100;  // m
  float distance = kInfinity;
  if (world.map->lights().empty()) return distance;
  for_each_stop_line(world, ego, world.users.place(ego), kRange, [&](LineAhead ahead) {
    const int light = world.map->stop_lines()[ahead.line].light;
    if (aspect_of(world, light).state == LightState::kRed) distance = ahead.distance;
    return light == kNone;
  });
  return distance;
}

ProgressWatch::ProgressWatch(const World& start, int ego)
    : first_distance_(distance_to_goal(start, ego)), last_distance_(first_distance_) {}

void ProgressWatch::measure(const Sample& sample) {
  const World& world = sample.world;
  const float limit = world.users.speed_limit[sample.ego], onward = sample.lane_velocity().x;
  if (const float distance = distance_to_goal(world, sample.ego); distance < kInfinity) {
    last_distance_ = distance;
    driven_ += sample.elapsed * (distance > 0 ? std::abs(onward) : 0);
  }
  duration_ += sample.elapsed;
  // The approach counts as well, so that rolling up to a red light is no worse than standing there.
  if (distance_to_red(world, sample.ego) == kInfinity) {
    free_time_ += sample.elapsed;
    time_at_limit_ += sample.elapsed * clamp(onward / limit, 0.0f, 1.0f);
  }
  const float excess = max(sample.speed - limit, 0.0f);
  excess_distance_ += sample.elapsed * excess;
  if (excess > fastest_.value) fastest_ = {world.time, fastest_.kind, kNone, excess};
}

void ProgressWatch::report(Readings& readings, bool has_arrived) const {
  constexpr double kPlay = 10;  // m by which another lane, or the way across to it, may be longer
  const bool has_way = first_distance_ > 0 && first_distance_ < kInfinity;
  const double covered = has_way ? max(1 - last_distance_ / first_distance_, 0.0f) : kUndefined;
  readings.add("progress", has_arrived ? 1 : covered);

  // A detour brings the goal no nearer, however briskly it is driven.
  const double gained = has_way ? first_distance_ - last_distance_ + kPlay : driven_;
  const double directness = driven_ > 0 ? clamp(gained / driven_, 0.0, 1.0) : 1;
  readings.add("pace", free_time_ > 0 ? directness * time_at_limit_ / free_time_ : 1);

  readings.add("speeding", excess_distance_ / duration_);
  if (excess_distance_ > 0) readings.add(fastest_);
}

}  // namespace lanewise
