// A state lattice in Frenet coordinates, searched stage by stage.
#pragma once

#include "planning/search_space.hpp"

namespace lanewise {

struct LatticeResult {
  FrenetPath path;
  float move_end;  // the `s` at which its first move sideways is over
};

// The cheapest path, with `beam_width` states kept after each stage. The move sideways that
// an earlier plan began has `move_left` metres to go.
LatticeResult search_lattice(const SearchSpace& space, int beam_width, float move_left);

}  // namespace lanewise
