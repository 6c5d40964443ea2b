// Vehicles that cannot go on in their lane, and how the traffic beside them lets them in.
//
// A vehicle is stuck when it stands at its lane's end, behind an obstacle, or at its last chance
// to change lanes for its goal. A courteous driver lets it in at once, and after a while anyone
// does, whoever drives it.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// The side to which a stuck vehicle has to get out, or 0 if it is not stuck.
int side_to_get_out(const World& world, int slot);

// Whether a vehicle that has waited so many seconds is let in by anyone, here or at a junction.
// The offer lapses now and then, so that nobody waits for ever on one that does not come.
bool is_owed_way(const World& world, int slot, float waited);

// Whether a vehicle stands, and is not going to move on.
bool is_obstacle(const World& world, int slot);

// Whether a vehicle stands behind one that is not going to move on.
bool is_behind_obstacle(const World& world, int slot);

// Caps the accelerations of those who let a stuck vehicle in, and of those about to get stuck.
void let_in_stuck_vehicles(World& world);

// A player or an agent whose goal needs a lane change now counts as indicating, and a courteous
// driver just behind it in that lane drops back. Near its last chance, anyone does.
void open_gaps_for_goals(World& world);

}  // namespace lanewise
