// Where a lane ends, all drivers have to look closely, but most of them find nothing unusual. A
// vector loop serves those.
#pragma once

#include <array>

#include "world/world.hpp"

namespace lanewise {

// Does what `perceive` would, to the last bit, for background drivers who keep their lane near an
// ending and whose leaders are the next vehicles in the lane order. It looks at the slots from
// `from` to the end of its vector.
//
// Returns, for that whole vector, whom it has served. Those whose own lane ends count only if they
// have no gap beside them to change into.
std::array<int, kVectorWidth> perceive_near_endings(World& world, int from);

}  // namespace lanewise
