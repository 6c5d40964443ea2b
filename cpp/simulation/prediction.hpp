// Worlds made from what can be observed.
#pragma once

#include <vector>

#include "simulation/trajectory.hpp"
#include "world/world.hpp"

namespace lanewise {

// A copy with the vehicle in `slot` as its ego, and nothing left of the other drivers' parameters
// or of the generator. The others hold their speed, follow by IDM and finish visible lane changes.
World predict(const World& world, int slot);

// The same without the road users further than `range` metres away, so that it costs no more to
// step in a large world than in a small one. Slots may change.
World predict_nearby(const World& world, int slot, float range);

// Lets the others in a predicted world hold their speed or their braking, on whichever branch,
// and give way to nobody.
void assume_steady_traffic(World& predicted);

struct CommandedPath {
  std::vector<State> states;
  float curvature;  // 1/m, after `duration`
};

// The trajectory of a vehicle that holds the view's command, whatever the traffic. The first
// `duration` seconds are exactly as the world's own step would drive them; the rest, up to
// `horizon`, is coarser. A smooth command steers on from `curvature`.
CommandedPath path_under_command(const View& view, float curvature, double duration,
                                 double horizon);

}  // namespace lanewise
