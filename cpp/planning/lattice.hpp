// A state lattice in Frenet coordinates, searched stage by stage.
#pragma once

#include "planning/situation.hpp"

namespace lanewise {

struct LatticeResult {
  Course course;
  float swerve_end;  // the `s` at which its first move sideways is over
};

// The cheapest course, with `beam_width` states kept after each stage. The move sideways that
// an earlier plan began has `swerve_left` metres to go.
LatticeResult search_lattice(const Situation& situation, int beam_width, float swerve_left);

}  // namespace lanewise
