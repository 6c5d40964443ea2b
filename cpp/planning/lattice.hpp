// A state lattice in Frenet coordinates, searched stage by stage.
#pragma once

#include "planning/search_space.hpp"

namespace lanewise {

// The cheapest plan, with `beam_width` states kept after each stage.
Maneuvers search_lattice(const SearchSpace& space, int beam_width);

}  // namespace lanewise
