#include "planning/following.hpp"

namespace lanewise {

namespace {

constexpr double kShownIntent = 2;  // s
constexpr double kRowTime = 0.05;   // s

}  // namespace

const Waypoint& waypoint_after(const FrenetPath& path, double elapsed) {
  const double step = std::ceil(elapsed / kPlanningStep - 1e-4);
  return path[static_cast<std::size_t>(min(max(step, 1.0), static_cast<double>(path.size() - 1)))];
}

Followed follow_path(const SearchSpace& space, const FrenetPath& path, double duration) {
  const World& world = space.world();
  const FrenetRoad& road = space.road();
  const Style& style = space.style();
  const double planned = static_cast<double>(path.size() - 1) * kPlanningStep;
  std::vector trajectory{state_of(world, world.ego)};
  float s = path.front().s, bend = path.front().bend;
  double elapsed = 0;

  const auto drive_until = [&](double until) {
    const State last = trajectory.back();
    const Motion<float> car = to_motion(*world.map, last);
    const NearStation at = road.project_from(s, {car.x, car.y});
    const Waypoint& next = waypoint_after(path, until);
    const auto seconds = static_cast<float>(until - elapsed);
    const float way = car.speed * seconds / road.slice(at.along).spacing;
    const float line = road.curvature(at.along + way / 2);
    const float stretch = max(1 - line * (at.offset - road.slice(at.along).line_offset), 0.25f);
    bend = style.bend_for(at.offset - next.target, cross(at.tangent, direction_of(car.heading)),
                          bend, car.speed, seconds);
    const float curvature = space.is_lost() ? 0 : line / stretch + bend;
    const float acceleration = until > planned + kTimeTolerance ? -kFirmBraking : next.acceleration;
    const auto [x, y, heading, speed] =
        advance<double>({last.x, last.y, last.heading, last.speed}, acceleration,
                        clamp(curvature, -style.full_lock, style.full_lock), until - elapsed);
    trajectory.push_back({world.time + until, x, y, heading, speed});
    s = at.along + way;
    elapsed = until;
  };
  const int rows = substep_count(duration, kRowTime);
  for (int row = 1; row <= rows; ++row) drive_until(duration * row / rows);

  // A plan that is made before its first step is over has only part of that step's jerk behind it.
  const auto share = static_cast<float>(min(duration / kPlanningStep, 1.0));
  const Handling handling{
      std::lerp(path.front().acceleration, waypoint_after(path, duration).acceleration, share),
      road.curvature(s) + bend, space.held_back_after(duration), road.line_pose(s)};
  while (elapsed < kShownIntent - kTimeTolerance) drive_until(elapsed + kRowTime);
  return {std::move(trajectory), handling};
}

}  // namespace lanewise
