// The values that describe one road user: what it is, who drives it, and what it has to do.
#pragma once

#include <array>
#include <cstdint>

#include "map/goal.hpp"
#include "world/kinematics.hpp"

namespace lanewise {

enum class Kind : std::int32_t { kCar, kLorry, kBus, kMotorcycle, kBicycle, kPedestrian, kObject };

inline constexpr std::array kKindNames{"car",     "lorry",      "bus",   "motorcycle",
                                       "bicycle", "pedestrian", "object"};

inline bool is_motor_vehicle(Kind kind) { return kind <= Kind::kMotorcycle; }

// What does not change during a road user's life. The defaults are the default car's.
struct RoadUserType {
  Kind kind = Kind::kCar;
  Body body = {};
  Limits limits = {};
};

// Who decides for a road user. Its `Control` says how those decisions move it.
enum class Controller : std::int32_t {
  kBehavior,    // a behavior of its own, which the scene or the caller gave it, or its recording
  kBackground,  // a rule-based driver that the scene drew
  kAgent,       // one of the scene's traffic agents
  kPlayer,      // the caller, in an episode of its own: the ego, and every car in self-play
};

enum class Outcome : std::uint8_t { kRunning, kSuccess, kCollision, kOffroad, kTimeout };

// Where a road user has to go, by when, and how that went.
struct Mission {
  const Goal* goal = nullptr;   // the world keeps it alive
  double deadline = kInfinity;  // s, on the world's clock
  Outcome outcome = Outcome::kRunning;
  // Through traffic succeeds where it leaves the map, and its goal only shows the way there.
  // Where no goal shows one, it picks a branch by its id.
  bool is_through_traffic = false;
};

// A spell of standing, on the world's clock in seconds.
struct Wait {
  static constexpr float kPause = 1;  // s of driving that end it
  float since = 0, last = -kInfinity;

  float until(double now) const { return now - last > kPause ? 0 : last - since; }
  void go_on(double now) {
    if (now - last > kPause) since = static_cast<float>(now);
    last = static_cast<float>(now);
  }
};

// A branch that a driver takes at one fork, because its own way is jammed.
struct Detour {
  int fork = kNone, branch = kNone;  // lanes
};

}  // namespace lanewise
