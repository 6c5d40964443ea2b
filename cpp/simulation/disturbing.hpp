// Plays out a scene's incidents.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Draws the lapses that begin in the next `period` seconds.
void draw_lapses(World& world, double period);

// Overrides what the drivers have just decided, where they have a lapse or pass a slowdown.
void disturb(World& world);

}  // namespace lanewise
