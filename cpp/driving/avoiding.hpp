// Keeping clear of strangers' bodies, whoever has the right of way.
#pragma once

#include "driving/meetings.hpp"
#include "driving/restraint.hpp"

namespace lanewise {

// The driver steers round those who stand in its way, and slows down or stops for the rest.
void avoid_bodies(World& world, int slot, const Meetings& meetings, Restraint& restraint);

// Only the part of that which keeps it off a crosswalk while people are crossing.
void let_people_cross(const World& world, int slot, Restraint& restraint);

}  // namespace lanewise
