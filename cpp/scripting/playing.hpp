// Playing a script: starting and stopping its elements, and moving its actors.
//
// An actor that the caller gives a behavior leaves the script. Conditions still look at it, and its
// actions end as they begin.
#pragma once

#include "world/world.hpp"

namespace lanewise::script {

// Takes the actors from where they have been placed, and starts what is due at the time 0. The lane
// order must be refreshed afterwards.
void begin(World& world);

// The two halves of a sub-step. The first comes before anyone has moved. The second returns whether
// any actor `has_leapt`.
void choose_speeds(World& world, float duration);
bool move_actors(World& world, float duration);

// Starts and stops what is due now. Returns whether any actor has come, gone or jumped, so that the
// lane order must be refreshed.
bool run_triggers(World& world, float elapsed);

}  // namespace lanewise::script
