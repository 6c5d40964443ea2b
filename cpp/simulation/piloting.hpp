// A piloted car's life: who is chosen, where it is to go, and how its drive ends.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Makes room for pilots in a world that has yet to be reset. Players need no agents.
void admit_pilots(World& world, std::vector<TrafficAgent> agents);

// Gives a new car to a traffic agent, or to none, by the seed and its id alone. It keeps its
// rule-based driver until the agent's next decision.
void draw_pilot(World& world, int slot);

// Has the caller drive the ego or a generated car.
void make_player(World& world, int slot);

// Settles each piloted car's outcome after a sub-step, and retires those that are traffic.
void judge_pilots(World& world);

// Hands a car back to its rule-based driver, or removes it if it has left the road.
void retire(World& world, int slot);

}  // namespace lanewise
