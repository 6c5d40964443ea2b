// Keeping up a scenario's traffic as vehicles drive off.
#pragma once

#include "world/world.hpp"

namespace lanewise {

inline constexpr double kReplenishingPeriod = 1.0;  // s

// The speeds at which a car may appear on a map: the traffic's, within the lane's speed limit.
Range usual_speeds(const World& world, Place place);

// Spreads the traffic's scattered vehicles over the map, at the start of an episode.
void scatter(World& world);

// Replaces the background vehicles that have left the map or the window around the ego, and lets
// platoons' inflows in.
void replenish(World& world);

}  // namespace lanewise
