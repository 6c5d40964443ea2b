// Who goes first where lanes cross or join.
//
// A junction is a run of conflicts with no place to wait between them. A driver enters one only
// with a grant for all of it, and gets that only if, at each conflict, it is safely ahead of or
// behind everyone else who has one. From then on the one behind follows the one ahead as if they
// were in one lane. So those with a grant neither collide nor wait for one another in a circle.
#pragma once

#include "world/corridor.hpp"

namespace lanewise {

inline constexpr float kPatience = 8;      // s of waiting after which a driver is let in
inline constexpr float kWaitingPlace = 4;  // m between conflicts in which a car can stand

// Metres within which a vehicle that takes no part in the grants is expected to drive on.
inline float committed_distance(float speed) { return square(speed) / (2 * 3.0f); }

// A vehicle to follow at this gap, or, without one, a line to stop at.
struct Constraint {
  int slot;
  float gap;
};

// Asks for the junctions that a driver is about to reach, and says what it has to heed most:
// its leader, a vehicle that goes first, or the line before a junction that was refused.
Constraint negotiate(World& world, int slot, const Corridor& corridor, Neighbour leader);

// Lets a vehicle that takes no part in the grants wait for its turn like a driver.
void note_waiting(World& world, int slot);

}  // namespace lanewise
