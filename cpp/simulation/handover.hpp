// Handing a car from one controller to another, and the goal that it has then.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Settles where a background car is heading, which its rule-based driver leaves open. It keeps its
// route. It takes on the goal of the episode's trip only where that is no detour: if it has no
// route and its lanes lead through that goal, or if they come to a dead end.
void choose_goal(World& world, int slot);

// Gives a new background car to one of the scene's traffic agents, or to none, by the seed and its
// id alone. It keeps its rule-based driver until the agent's next decision.
void draw_agent(World& world, int slot);

// Lets the caller drive a vehicle on a mission of its own.
void make_player(World& world, int slot, const Mission& mission);

// Takes a road user from the scene, for a behavior of the caller's. A player stays one.
void take_over(World& world, int slot);

// Hands a car whose mission has ended back to its rule-based driver. One that has left the road is
// removed, as is a recorded one, but the ego always stays.
void hand_back(World& world, int slot);

}  // namespace lanewise
