#include "simulation/plan_tracking.hpp"

#include <algorithm>

namespace lanewise {

namespace {

constexpr double kSpareSpeed = 0.02;  // m/s; more than float32 positions are off by

Motion<double> motion_of(const State& state) {
  return {state.x, state.y, state.heading, state.speed};
}

// The constant controls that lead from one state's speed and heading to another's.
struct Controls {
  double acceleration, curvature;
};

Controls controls_between(const State& from, const State& to) {
  const double elapsed = to.time - from.time, turn = wrap_angle(to.heading - from.heading);
  const double distance = std::hypot(to.x - from.x, to.y - from.y) / sinc(turn / 2);
  return {(to.speed - from.speed) / elapsed, turn / max(distance, 1e-3)};
}

// Where a plan wants the vehicle. Straight lines between rows that lie far apart would cut corners.
Motion<double> wanted_at(std::span<const State> plan, double time) {
  const auto later = std::ranges::lower_bound(plan.begin() + 1, plan.end() - 1,
                                              time - kTimeTolerance, {}, &State::time);
  const State &from = later[-1], &to = *later;
  const auto [acceleration, curvature] = controls_between(from, to);
  const double elapsed = time - from.time;
  const Vector unstated = unstated_velocity(from, to);
  const double distance = (from.speed + unstated.x + acceleration * elapsed / 2) * elapsed;

  Motion<double> wanted = motion_of(from);
  const double mean_speed = (from.speed + to.speed) / 2 + unstated.x;
  wanted.heading += std::atan2(unstated.y, max(mean_speed, 1.0));
  wanted.speed = max(from.speed + unstated.x + acceleration * elapsed, 0.0);
  return along_arc(wanted, curvature, distance);
}

class Tracker {
 public:
  Tracker(const RoadUsers& users, int slot)
      : most_acceleration_(users.acceleration_limit[slot]),
        most_braking_(users.braking_limit[slot]),
        full_lock_(users.curvature_limit[slot]),
        top_speed_(users.top_speed[slot]) {}

  bool can_reach(const State& from, const State& to) const {
    constexpr double kRounding = 1.001;
    const auto [acceleration, curvature] = controls_between(from, to);
    const Vector unstated = unstated_velocity(from, to);
    return unstated.x == 0 && unstated.y == 0 && acceleration <= kRounding * most_acceleration_ &&
           -acceleration <= kRounding * most_braking_ &&
           std::abs(curvature) <= kRounding * full_lock_ && to.speed <= max(top_speed_, from.speed);
  }

  // Takes on the plan's speed and direction at once, and makes up for lost ground slowly.
  State drive(const State& now, std::span<const State> plan, double until) const {
    constexpr double kResponseTime = 1, kShortestResponse = 3;  // s, m
    constexpr double kMostLateral = 8;                          // m/s^2
    const double duration = until - now.time;
    const Motion<double> here = wanted_at(plan, now.time), next = wanted_at(plan, until);
    const Vector miss =
        in_frame(direction_of(static_cast<float>(wrap_angle(here.heading))),
                 {static_cast<float>(here.x - now.x), static_cast<float>(here.y - now.y)});

    const double acceleration = (next.speed + miss.x / kResponseTime - now.speed) / duration;
    const auto [speed, distance] = travel(
        now.speed, clamp(acceleration, -most_braking_, most_acceleration_), duration, top_speed_);

    const double response = max(kResponseTime * speed, kShortestResponse);
    const double turn = wrap_angle(next.heading + std::atan(miss.y / response) - now.heading);
    const double tightest = min(full_lock_, kMostLateral / square(max(speed, 0.1)));
    const double curvature = clamp(turn / max(distance, 1e-3), -tightest, tightest);
    const Motion<double> moved = along_arc(motion_of(now), curvature, distance);
    return {until, moved.x, moved.y, moved.heading, speed};
  }

 private:
  double most_acceleration_, most_braking_, full_lock_, top_speed_;
};

}  // namespace

Vector unstated_velocity(const State& from, const State& to) {
  // Along and across the mean heading, which is the chord's direction on an arc.
  const double elapsed = to.time - from.time, turn = wrap_angle(to.heading - from.heading);
  const auto [cos, sin] = cos_sin(wrap_angle(from.heading) + turn / 2);
  const double dx = to.x - from.x, dy = to.y - from.y;
  const double forward = (cos * dx + sin * dy) / sinc(turn / 2) / elapsed;
  const double aside = (cos * dy - sin * dx) / elapsed;

  // The speed and the heading may change early or late on the way.
  const double surplus = forward - (from.speed + to.speed) / 2;
  const bool has_speed = std::abs(surplus) <= std::abs(to.speed - from.speed) / 2 + kSpareSpeed;
  const bool has_heading = std::abs(aside) <= std::abs(forward * turn) / 2 + kSpareSpeed;
  return {static_cast<float>(has_speed ? 0 : surplus), static_cast<float>(has_heading ? 0 : aside)};
}

std::vector<State> track_plan(const World& world, int slot, std::span<const State> plan,
                              double duration) {
  const Tracker tracker(world.users, slot);
  std::vector states{state_of(world, slot)};
  const int count = substep_count(duration, world.substep);
  for (int k = 1; k <= count; ++k) {
    const double time = world.time + duration * k / count;
    State planned = interpolate(plan, time);
    planned.time = time;
    const State now = states.back();
    states.push_back(tracker.can_reach(now, planned) ? planned : tracker.drive(now, plan, time));
  }
  return states;
}

}  // namespace lanewise
