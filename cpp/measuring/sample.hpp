// What each part of a meter is shown after a sub-step, and what it tells at the episode's end.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "world/world.hpp"

namespace lanewise {

inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

struct Sample {
  const World& world;
  int ego;        // a slot
  float elapsed;  // s since the last sample
  // How the ego really moves, in m/s forward and to its left. A trajectory may state otherwise.
  Vector own_velocity;
  float speed;                  // the size of that
  std::span<const int> nearby;  // the slots of all who are within 25 m, or could be in a second

  Vector velocity() const {
    const Vector direction = world.users.direction(ego);
    return own_velocity.x * direction + own_velocity.y * left_of(direction);
  }
  // In m/s along its lane and to the left.
  Vector lane_velocity() const {
    const Vector error{world.users.cos_error[ego], world.users.sin_error[ego]};
    return own_velocity.x * error + own_velocity.y * left_of(error);
  }
};

// Visits those who belong in a sample's `nearby`.
template <class Visit>
void for_each_nearby(const RoadUsers& users, int ego, float speed, Visit visit) {
  constexpr float kNear = 25;  // m
  for (int other = 0; other < users.used; ++other) {
    const Vector apart = users.position(other) - users.position(ego);
    if (dot(apart, apart) < square(kNear + speed + users.speed[other]) && users.present(other) &&
        other != ego) {
      visit(other);
    }
  }
}

// A moment that cost points. benchmark/events.py has the words for each kind.
struct Event {
  double time;
  const char* kind;
  std::int64_t other = kNone;  // the id of the other party
  double value = 0;
};

struct Readings {
  std::vector<std::pair<const char*, double>> metrics;  // in SI units; NaN where not defined
  std::vector<Event> events;

  void add(const char* name, double value) {
    metrics.emplace_back(name, value < kInfinity ? value : kUndefined);
  }
  void add(const std::optional<Event>& event) {
    if (event) events.push_back(*event);
  }
};

}  // namespace lanewise
