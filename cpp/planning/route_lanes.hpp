// What a vehicle's goal, or the want of one, makes of the lanes side by side.
#pragma once

#include "world/world.hpp"

namespace lanewise {

inline constexpr int kMostLanesAside = 8;

// The lane abreast of `place` in which the route of the world's ego goes on.
AdjacentPlace lane_of_route(const World& world, Place place);

// The lane changes in a row that the goal needs from `place`, which lies beside the route's lane.
int changes_to_route(const World& world, Place place);

// Metres that the ego may go on from `place`: to its goal if that asks for a stop, or to where it
// has to wait with room for its `changes`.
float way_in_lane(const World& world, Place place, int changes);

// The same where the lane is of no more use after `room` metres.
float way_before_end(const World& world, float room, int changes);

// The most from which it can arrive as slowly as the goal asks, short of a stop, in m/s.
float speed_for_goal(const World& world, Place place);

}  // namespace lanewise
