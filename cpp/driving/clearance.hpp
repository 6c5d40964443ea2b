// How far a vehicle can go before its body touches another.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Metres along its way, `offset` metres left of the lanes' centre, with `margin` metres to spare.
// It is infinite if the vehicle gets past.
float way_to(const World& world, int slot, const Box& box, float offset, float margin);

}  // namespace lanewise
