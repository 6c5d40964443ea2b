// Monte Carlo tree search over macro actions.
#pragma once

#include "planning/search_space.hpp"

namespace lanewise {

using Macros = std::vector<int>;  // the number of a macro action for each stage

struct TreeResult {
  FrenetPath path;
  Macros macros;
};

// What remains to be done of a plan that has been begun, once `stages` of it have passed.
Macros what_is_left(Macros macros, double stages);

// The cheapest path that `iterations` playouts find. The first of them follows `earlier`, which
// is what is left of the last plan.
TreeResult search_tree(const SearchSpace& space, int iterations, const Macros& earlier);

}  // namespace lanewise
