// Keeping track of which lanes the vehicles are in.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Records where a vehicle is, and which neighbouring lane it reaches into.
// The lane order must be refreshed afterwards.
void put_in_lane(World& world, int slot, const LanePosition& position);

// Works out the claim on a neighbouring lane anew, after a driver's decision.
void claim_side(World& world, int slot);

// Follows every vehicle on from where it was `elapsed` seconds ago, removes those that have
// driven out of the map, and refreshes the lane order.
void localise(World& world, float elapsed);

// The centre of the lane that a command aims for. Unlike the lane shift, this point keeps its
// meaning while the vehicle moves, so it is what a behavior remembers between calls.
Vector target_point(const View& view);
int lane_shift_to(const World& world, int slot, Vector target);

}  // namespace lanewise
