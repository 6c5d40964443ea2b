// The actions that decide an actor's speed.
#pragma once

#include "world/world.hpp"

namespace lanewise::script {

// Each sets the actor's speed for the end of a sub-step of `duration` seconds, and returns whether
// the action is over. It is first called with a duration of 0, as it begins.
bool carry_out(World& world, int actor, const ChangeSpeed&, ElementState& state, float duration);
bool carry_out(World& world, int actor, const KeepGap&, ElementState& state, float duration);
bool carry_out(World& world, int actor, const Synchronise&, ElementState& state, float duration);

}  // namespace lanewise::script
