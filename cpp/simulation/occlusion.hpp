// What other vehicles hide from a driver.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Removes those of whom the viewer sees neither the centre nor any corner. The lane order must be
// refreshed afterwards.
void remove_hidden(World& copy, int viewer);

}  // namespace lanewise
