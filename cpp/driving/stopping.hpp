// Stopping at red lights, at stop signs and before closures.
#pragma once

#include "world/corridor.hpp"

namespace lanewise {

inline constexpr float kShortOfLine = 0.7f;  // m

// Finds a vehicle's next line, and where it has to stop on its way from `from`. It notes that in
// the junction state, and warns the people for whom it is not going to stop.
void find_stop(World& world, int slot, Place from);

// Whether a stop within `distance` metres takes at most this braking. One who is already braking
// accepts more, so as not to change its mind halfway.
inline bool can_stop_within(const RoadUsers& users, int slot, float distance, float braking) {
  const float accepted = max(braking, min(0.7f - 1.3f * users.acceleration[slot], 1.5f * braking));
  return square(users.speed[slot]) <= 2 * accepted * max(distance, 0.01f);
}

Precedence precedence_at(const World& world, const StopLine& line);

}  // namespace lanewise
