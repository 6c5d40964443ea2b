#include "planning/goal_cost.hpp"

namespace lanewise {

namespace {

constexpr float kFarthestAim = 20;  // s; a later deadline gives a search no direction

float miss_of(Range range, float value) { return value - clamp(value, range.low, range.high); }

// The least and the greatest distance from a point to an outline.
Range distances_to(const std::vector<Segment>& outline, Vector point) {
  Range squares{kInfinity, 0};
  for (const auto& [from, to] : outline) {
    const Vector span = to - from, apart = point - from;
    const Vector across =
        apart - clamp(dot(apart, span) / (dot(span, span) + 1e-9f), 0.0f, 1.0f) * span;
    squares = {min(squares.low, dot(across, across)), max(squares.high, dot(apart, apart))};
  }
  return {std::sqrt(squares.low), std::sqrt(squares.high)};
}

}  // namespace

GoalCost::GoalCost(const Goal& goal) {
  constexpr float kStride = 4;  // m
  const Map& map = goal.map();
  for (const Goal::Arrival& arrival : goal.arrivals()) {
    std::vector<Segment>& outline = targets_.emplace_back(Target{&arrival, {}}).outline;
    if (arrival.area) {
      const Vector reach{map.reach() + 1000, map.reach() + 1000};
      arrival.area->near(around({}, reach), [&](Segment edge) { outline.push_back(edge); });
      const auto key = [](Segment edge) { return std::pair(edge.from.x, edge.from.y); };
      std::ranges::sort(outline, {}, key);
      outline.erase(std::ranges::unique(outline, {}, key).begin(), outline.end());
    } else if (goal.names_place() && !arrival.is_anywhere) {
      for (const auto [lane, from, to] : goal.sections()) {
        const float end = min(to, map.lane(lane).length);
        for (float s = from; s < end; s += kStride)
          outline.push_back(
              {map.pose({lane, s}).point, map.pose({lane, min(s + kStride, end)}).point});
      }
    }
  }
}

float GoalCost::operator()(const Box& body, float speed, double time) const {
  float least = kInfinity;
  for (const Target& target : targets_) least = min(least, cost_of(target, body, speed, time));
  return least;
}

float GoalCost::cost_of(const Target& target, const Box& body, float speed, double time) {
  constexpr float kShortest = 0.4f;                       // s
  constexpr float kFarAside = 4, kPerSquareMetre = 1.5f;  // m, and the cost of missing it sideways
  const auto& [arrival, outline] = target;
  const auto now = static_cast<float>(time);
  const float soonest = clamp(arrival->time.low - now, 0.0f, kFarthestAim);
  const float latest = clamp(arrival->time.high - now, kShortest, kFarthestAim);
  const float last_speed = clamp(speed, arrival->speed.low, arrival->speed.high);
  float cost = square(speed - last_speed) / latest;
  if (arrival->heading) {
    const auto [low, high] = *arrival->heading;
    const float error = std::abs(wrap_angle(angle_of(body.direction) - (low + high) / 2));
    cost += square(max(error - (high - low) / 2, 0.0f) * (speed + 3) / latest) / latest;
  }
  if (outline.empty()) return cost;

  const auto distances = [&](Vector point) {
    const Range found = distances_to(outline, point);
    return Range{arrival->area && arrival->area->enclose(point) ? 0 : found.low, found.high};
  };
  // Too short a way by the end of the time, or too long a one by its start.
  const auto [near, far] = distances(body.center);
  const float mean_speed = (speed + last_speed) / 2;
  const Range way{mean_speed * soonest, mean_speed * latest};
  const float miss = std::max({near - way.high, way.low - far, 0.0f});
  cost += 6 * square(miss) / (latest * latest * latest);
  const float ahead = near - miss_of(way, near);
  return cost + kPerSquareMetre / latest *
                    square(min(distances(body.center + ahead * body.direction).low, kFarAside));
}

}  // namespace lanewise
