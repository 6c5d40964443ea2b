// The lane changes that a driver has to make: for its goal, or because its lane ends.
#pragma once

#include "world/world.hpp"

namespace lanewise {

inline constexpr float kLeastRoom = 11;    // m for a change that has to be made
inline constexpr float kCrossingRoom = 7;  // m of that until the rear axle is across the line

// The side to which a gap-merging driver has to change for the goal, or 0.
int side_towards_goal(const World& world, int slot);

// Metres to where such a driver has to wait for its changes; infinite once it is past there.
float room_for_changes(const World& world, int slot);

// Whether it is time for the changes that a vehicle's goal would need from `place`.
bool are_changes_due(const World& world, int slot, Place place);

// Whether a change from one place to another would make the way to the goal harder.
bool leads_away_from_goal(const World& world, int slot, Place from, Place to);

// Metres before a lane's end from which drivers want to leave it. Fast roads announce it early.
float warning_distance(const World& world, int slot);

// Whether a driver's lane soon ends, and it is fast enough to slip into a gap without stopping.
bool merges_at_speed(const World& world, int slot);

// The side on which a neighbouring lane goes on further than the one at `place`, or 0.
int side_that_goes_on(const Map& map, Place place);

}  // namespace lanewise
