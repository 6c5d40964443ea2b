// Advancing a world. Training, World.step and the prediction behind Plan all come through here.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "simulation/passage.hpp"
#include "simulation/trajectory.hpp"
#include "world/world.hpp"

namespace lanewise {

// Advances by `duration` seconds, in equal sub-steps. Allocates nothing.
void step(World& world, double duration, std::span<const Plan> plans = {});

// Steps `world`, and meanwhile has the processor load `upcoming`, which is to be stepped next.
void step_before(const World& upcoming, World& world, double duration, std::span<const Plan> plans);

// Steps, and calls `watch` after each sub-step: with its passage if it was swept, or else null.
void step_watched(World& world, double duration, std::span<const Plan> plans,
                  const std::function<void(const Passage*)>& watch);

// Steps, and appends one road user's state after each sub-step to `trajectory`.
void trace(World& world, int slot, double duration, std::vector<State>& trajectory);

}  // namespace lanewise
