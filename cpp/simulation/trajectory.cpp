#include "simulation/trajectory.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace lanewise {

namespace {

// How far a trajectory's first state may lie from the vehicle's.
constexpr double kStartTime = 1e-4, kStartDistance = 0.02, kStartHeading = 0.01, kStartSpeed = 0.02;
constexpr double kFarthest = 1e6;  // m from the map
constexpr double kFastest = 200;   // m/s

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(8);
  (stream << ... << parts);
  return stream.str();
}

}  // namespace

State state_of(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const auto [x, y] = world.map->to_map(users.position(slot));
  const double heading = users.heading[slot], speed = users.speed[slot];
  const Motion<float> error = users.errors(slot);
  return {world.time, x - error.x, y - error.y, heading - error.heading,
          speed > 0 ? max(speed - error.speed, 0.0) : speed};
}

void keep_rounding_errors(World& world, int slot, const State& state) {
  RoadUsers& users = world.users;
  const auto [x, y] = world.map->to_map(users.position(slot));
  users.set_errors(slot,
                   {static_cast<float>(x - state.x), static_cast<float>(y - state.y),
                    static_cast<float>(wrap_angle(users.heading[slot] - wrap_angle(state.heading))),
                    static_cast<float>(users.speed[slot] - max(state.speed, 0.0))});
}

Motion<float> to_motion(const Map& map, const State& state) {
  const Vector point = map.to_local(state.x, state.y);
  return {point.x, point.y, static_cast<float>(wrap_angle(state.heading)),
          static_cast<float>(max(state.speed, 0.0))};
}

std::string fault_in(const Map& map, const State& state) {
  for (double value : {state.time, state.x, state.y, state.heading, state.speed}) {
    if (!std::isfinite(value)) return "is not finite";
  }
  const auto [origin_x, origin_y] = map.to_map({});
  if (max(std::abs(state.x - origin_x), std::abs(state.y - origin_y)) > kFarthest) {
    return "lies more than 1,000 km from the map";
  }
  if (state.speed < -kStartSpeed || state.speed > kFastest) {
    return text("has a speed of ", state.speed, " m/s, outside 0 to ", kFastest);
  }
  return "";
}

Motion<float> checked_motion(const Map& map, const State& state, std::int64_t id) {
  if (const std::string fault = fault_in(map, state); !fault.empty()) {
    throw std::invalid_argument("the state of vehicle " + std::to_string(id) + " " + fault);
  }
  return to_motion(map, state);
}

std::string fault_in(const World& world, int slot, std::span<const State> trajectory,
                     double duration) {
  if (trajectory.empty()) return "is too short: it is empty";
  for (std::size_t row = 0; row < trajectory.size(); ++row) {
    const std::string fault = fault_in(*world.map, trajectory[row]);
    if (!fault.empty()) return text(fault, " in row ", row);
    if (row > 0 && trajectory[row].time <= trajectory[row - 1].time) {
      return text("has times that do not rise in row ", row);
    }
  }
  const State first = trajectory.front(), now = state_of(world, slot);
  if (std::abs(first.time - now.time) > kStartTime ||
      std::hypot(first.x - now.x, first.y - now.y) > kStartDistance ||
      std::abs(wrap_angle(first.heading - now.heading)) > kStartHeading ||
      std::abs(first.speed - now.speed) > kStartSpeed) {
    const auto show = [](const State& state) {
      return text("[", state.time, ", ", state.x, ", ", state.y, ", ", state.heading, ", ",
                  state.speed, "]");
    };
    return text("starts at ", show(first), ", not at the vehicle's state ", show(now));
  }
  const double covered = trajectory.back().time - first.time;
  if (trajectory.size() < 2 || covered < duration - kStartTime) {
    return text("is too short: it covers ", covered, " s of the ", duration, " s asked for");
  }
  return "";
}

State interpolate(std::span<const State> trajectory, double time) {
  const auto later = std::ranges::lower_bound(trajectory.begin() + 1, trajectory.end() - 1, time,
                                              {}, &State::time);
  const State &from = later[-1], &to = *later;
  const double share = clamp((time - from.time) / (to.time - from.time), 0.0, 1.0);
  // Taking a given state as it is lets a trajectory reproduce the native step bit for bit.
  if (std::abs(time - to.time) < 1e-8) return to;
  if (std::abs(time - from.time) < 1e-8) return from;
  return {time, std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share),
          from.heading + share * wrap_angle(wrap_angle(to.heading) - wrap_angle(from.heading)),
          std::lerp(from.speed, to.speed, share)};
}

Command controls_along(std::span<const State> trajectory, double duration, double wheelbase) {
  const State from = trajectory.front(), to = interpolate(trajectory, from.time + duration);
  const double chord = max(std::hypot(to.x - from.x, to.y - from.y), 1e-3);
  const double curvature = 2 * std::sin(wrap_angle(to.heading - from.heading) / 2) / chord;
  return {Control::kSteering, static_cast<float>((to.speed - from.speed) / duration),
          static_cast<float>(std::atan(curvature * wheelbase))};
}

std::vector<State> single_track(const State& start, double acceleration, double steering,
                                double duration, double wheelbase) {
  constexpr double kSampleTime = 0.05;  // s
  const int count = substep_count(duration, kSampleTime);
  const double curvature = curvature_of(steering, wheelbase);
  std::vector<State> states{start};
  for (int k = 1; k <= count; ++k) {
    const double elapsed = k == count ? duration : duration * k / count;
    const auto [x, y, heading, speed] = advance<double>(
        {start.x, start.y, start.heading, start.speed}, acceleration, curvature, elapsed);
    states.push_back({start.time + elapsed, x, y, heading, speed});
  }
  return states;
}

}  // namespace lanewise
