// Monte Carlo tree search over macro actions.
#pragma once

#include "planning/search_space.hpp"

namespace lanewise {

// The cheapest plan that `iterations` playouts find. The first of them follows `earlier`, which
// is what is left of the last plan.
Maneuvers search_tree(const SearchSpace& space, int iterations, const Maneuvers& earlier);

}  // namespace lanewise
