// Worlds made from what can be observed.
#pragma once

#include <span>

#include "simulation/trajectory.hpp"
#include "world/world.hpp"

namespace lanewise {

struct Sighting {
  std::int64_t id;
  State state;
  Body body;
};

// A world of the given vehicles, the first of them its ego, driven as in `predict`.
World assemble(std::shared_ptr<const Map> map, std::shared_ptr<const Goal> goal,
               std::span<const Sighting> sightings);

// A copy with the vehicle in `slot` as its ego, and nothing left of the other drivers' parameters
// or of the generator. The others hold their speed, follow by IDM and finish visible lane changes.
World predict(const World& world, int slot);

// The trajectory of a vehicle that holds the view's command. The first `duration` seconds are
// exactly as the world's own step would drive them; the rest, up to `horizon`, is coarser.
std::vector<State> path_under_command(const View& view, double duration, double horizon);

}  // namespace lanewise
