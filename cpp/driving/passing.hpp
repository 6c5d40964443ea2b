// Passing a cyclist or a parked car without changing lanes.
//
// The driver stays in its lane's order, and only keeps an offset from the centre line. If that
// takes it into the oncoming lane, it closes as much of that as it needs.
#pragma once

#include "driving/passing_line.hpp"

namespace lanewise {

// For a driver who keeps an offset: the first leader that it does not simply drive past.
Neighbour leader_in_the_way(const World& world, int slot, const Corridor& corridor);

// At an update of the right of way: lets drivers begin and end passing, keeps cyclists at the kerb,
// and closes the oncoming lanes that vehicles are in.
void update_passing(World& world);

// Metres to where a driver waits: with room to pull out behind a vehicle that it cannot pass yet,
// or with room to pull in before one that comes towards it.
float distance_to_waiting_place(const World& world, int slot, const Corridor& corridor,
                                Neighbour leader);

}  // namespace lanewise
