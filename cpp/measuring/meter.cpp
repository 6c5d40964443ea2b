#include "measuring/meter.hpp"

#include <algorithm>

namespace lanewise {

Meter::Meter(const World& start, int ego, const Rss& rss)
    : ego_(ego),
      rss_(rss),
      start_(start.time),
      time_(start.time),
      outcome_(start.users.mission[ego].outcome),
      steers_itself_(!start.acts_imperfectly(ego)),
      history_(start.time, {start.users.speed[ego], 0}, start.users.heading[ego]),
      progress_(start, ego),
      signals_(start, ego),
      lanes_(start, ego),
      margin_(start, ego),
      courtesy_(start, ego) {}

void Meter::step(World& world, double duration, std::span<const Plan> plans) {
  const auto plan = std::ranges::find(plans, ego_, &Plan::slot);
  motion_.begin_step(world, ego_, plan == plans.end() ? std::span<const State>() : plan->trajectory,
                     duration);
  float unstated_speed = 0;
  step_watched(world, duration, plans, [&](const Passage* swept) {
    if (outcome_ != Outcome::kRunning) return;
    const Sample sample = take_sample(world);
    measure(sample, swept);
    if (outcome_ == Outcome::kSuccess) collisions_.look_past_goal(sample);
    unstated_speed = sample.speed - world.users.speed[ego_];
  });
  ++steps_;
  speed_sum_ += world.users.speed[ego_] + unstated_speed;
}

void Meter::measure_hosted(World& world, Outcome outcome, bool was_feasible) {
  if (!was_feasible) motion_.note_impossible(time_);
  steers_itself_ = false;  // a host may turn a vehicle on the spot
  world.users.mission[ego_].outcome = outcome;
  const Sample sample = take_sample(world);
  if (sample.elapsed > 0) measure(sample, nullptr);
  if (outcome == Outcome::kCollision) collisions_.note_hosted_collision(sample);
  outcome_ = outcome;
  ++steps_;
  speed_sum_ += sample.speed;
}

Sample Meter::take_sample(const World& world) {
  const double since = std::exchange(time_, world.time);
  const Vector velocity = motion_.velocity(world, ego_, since);
  const float speed = velocity.y == 0 ? std::abs(velocity.x) : norm(velocity);
  nearby_.clear();
  for_each_nearby(world.users, ego_, speed, [&](int other) { nearby_.push_back(other); });
  return {world, ego_, static_cast<float>(world.time - since), velocity, speed, nearby_};
}

void Meter::measure(const Sample& sample, const Passage* swept) {
  const World& world = sample.world;
  outcome_ = world.users.mission[ego_].outcome;
  history_.extend(world.time, sample.own_velocity, world.users.heading[ego_]);
  if (violates(world, ego_, rss_)) violating_time_ += sample.elapsed;
  collisions_.measure(sample, swept);
  progress_.measure(sample);
  signals_.measure(sample);
  lanes_.measure(sample);
  margin_.measure(sample, lanes_.is_changing_lanes(world.time));
  courtesy_.measure(sample);
}

Readings Meter::readings() const {
  constexpr double kGrip = 9.81;  // m/s^2 sideways that no road tyre holds; the model has no limit
  Readings readings;
  readings.add("mean_speed", speed_sum_ / steps_);
  readings.add("rss_violation", min(violating_time_ / (time_ - start_), 1.0));
  if (outcome_ == Outcome::kOffroad) readings.add(Event{time_, "offroad"});
  if (outcome_ == Outcome::kTimeout) readings.add(Event{time_, "timeout"});

  const Comfort comfort = history_.comfort();
  comfort.report(readings);
  RealMotion motion = motion_;
  if (steers_itself_ && comfort.lateral_acceleration.value > kGrip) {
    motion.note_impossible(comfort.lateral_acceleration.time);
  }
  motion.report(readings);
  collisions_.report(readings);
  progress_.report(readings, outcome_ == Outcome::kSuccess);
  signals_.report(readings);
  lanes_.report(readings);
  margin_.report(readings);
  courtesy_.report(readings);
  for (Event& event : readings.events) event.time -= start_;
  return readings;
}

}  // namespace lanewise
