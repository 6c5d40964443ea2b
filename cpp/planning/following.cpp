#include "planning/following.hpp"

#include "driving/idm.hpp"
#include "map/guide.hpp"
#include "motion/lane_tracker.hpp"

namespace lanewise {

namespace {

constexpr double kShownIntent = 2;  // s
constexpr double kRowTime = 0.05;   // s

// The curvature for a car that has settled in its lane, in a bend so tight that the centre line
// would swing its nose off the road.
std::optional<float> guidance(const SearchSpace& space, const Motion<float>& car,
                              const NearStation& at, const Waypoint& wanted) {
  const FrenetRoad& road = space.road();
  if (!(road.slice(at.along + 0.5f).line.flags & kTight)) return {};
  const Strip& lane = road.nearest_strip(at.along, at.offset);
  if (&lane != &road.nearest_strip(at.along, wanted.target)) return {};
  const Place guide = road.nearest_strip(at.along + kGuideDistance + 0.5f, lane.center).place;
  return guided_curvature(*space.world().map, {car.x, car.y}, direction_of(car.heading), guide);
}

float curvature_for(const SearchSpace& space, const Motion<float>& car, const NearStation& at,
                    const Waypoint& wanted, const Waypoint& next) {
  if (const auto guided = guidance(space, car, at, wanted)) return *guided;
  const auto sine_of = [](float slope) { return slope / std::sqrt(1 + square(slope)); };
  const float line = space.road().slice(at.along + 0.5f).line.curvature;
  const float turn = (sine_of(next.slope) - sine_of(wanted.slope)) / max(next.s - wanted.s, 1e-3f);
  const float sin_error = cross(at.tangent, direction_of(car.heading)) - sine_of(wanted.slope);
  return track_lane(at.offset - wanted.offset, sin_error,
                    line / max(1 - line * at.offset, 0.25f) + turn, car.speed);
}

}  // namespace

Waypoint waypoint_after(const FrenetPath& path, double elapsed) {
  const double steps = elapsed / kPlanningStep;
  if (steps >= static_cast<double>(path.size() - 1)) return path.back();
  const auto index = static_cast<std::size_t>(steps + 1 - 1e-4);
  if (index == 0) return path.front();
  const Waypoint& before = path[index - 1];
  Waypoint between = path[index];
  const auto share = static_cast<float>(steps - static_cast<double>(index - 1));
  for (float Waypoint::* field :
       {&Waypoint::s, &Waypoint::offset, &Waypoint::slope, &Waypoint::bend, &Waypoint::speed}) {
    between.*field = std::lerp(before.*field, between.*field, share);
  }
  return between;
}

std::vector<State> follow_path(const SearchSpace& space, const FrenetPath& path, double duration) {
  const World& world = space.world();
  const double planned = static_cast<double>(path.size() - 1) * kPlanningStep;
  const float full_lock = 1 / world.users.wheelbase[world.ego];
  std::vector trajectory{state_of(world, world.ego)};
  float s = path.front().s;
  double elapsed = 0;

  const auto drive_until = [&](double until) {
    const State& last = trajectory.back();
    const Motion<float> car = to_motion(*world.map, last);
    const NearStation at = space.road().project_from(s, {car.x, car.y});
    const Waypoint wanted = waypoint_after(path, elapsed), next = waypoint_after(path, until);
    const double acceleration = until > planned + kTimeTolerance
                                    ? -kFirmBraking
                                    : (next.speed - last.speed) / (until - elapsed);
    const float curvature = space.is_lost() ? 0 : curvature_for(space, car, at, wanted, next);
    const auto [x, y, heading, speed] =
        advance<double>({last.x, last.y, last.heading, last.speed}, acceleration,
                        clamp(curvature, -full_lock, full_lock), until - elapsed);
    trajectory.push_back({world.time + until, x, y, heading, speed});
    s = at.along;
    elapsed = until;
  };
  const int rows = substep_count(duration, kRowTime);
  for (int row = 1; row <= rows; ++row) drive_until(duration * row / rows);
  while (elapsed < kShownIntent - kTimeTolerance) drive_until(elapsed + kRowTime);
  return trajectory;
}

}  // namespace lanewise
