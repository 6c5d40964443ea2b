// What the ego asks of other drivers, and how much it is willing to ask.
#pragma once

#include "planning/style.hpp"
#include "world/world.hpp"

namespace lanewise {

// About the chance that a driver `behind` brakes hard when the ego pulls in at `speed`. Drivers
// differ, so it rises over a range of gaps. It goes on a little past 1, so that more room still
// pays. Most brake less than IDM's defaults say, and a bold ego counts on `boldness` m/s^2 of that.
inline float rudeness(float speed, Obstacle behind, float boldness) {
  constexpr float kRange = 0.5f, kMost = 1.3f;
  const float easy_gap =
      std::sqrt(idm_braking({}, behind.speed, {1, speed}) / (kFirmestInComfort + boldness));
  return clamp((1 - behind.gap / easy_gap) / kRange, 0.0f, kMost);
}

// The same for a driver who brakes no more than it has to.
inline float sure_rudeness(float speed, Obstacle behind) {
  constexpr float kReaction = 0.5f, kEasy = 1.5f;  // s, m/s^2
  const float closing = max(behind.speed - speed, 0.0f);
  const float needed = square(closing) / (2 * max(behind.gap - kReaction * closing, 1.0f));
  return clamp(needed - kEasy, 0.0f, 1.0f);
}

// Nobody lets a stranger in, so the ego asks more the longer it waits. The first three fall from 1.
struct Patience {
  float to_cross;     // falls within seconds
  float to_join;      // lasts until the ego has waited very long, or is about to be late
  float to_overtake;  // falls on a fast road if the ego is too slow to arrive in time
  float haste;        // rises from 0 as the time to spare falls under a minute
  bool is_stuck;      // it has stood for long, and for no light or person
};

// For the world's ego, which has been `held_back` for so many seconds, `stop` metres before a stop.
Patience patience_of(const World& world, float held_back, float stop);

}  // namespace lanewise
