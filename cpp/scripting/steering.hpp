// The actions that decide which line an actor is on.
#pragma once

#include "world/world.hpp"

namespace lanewise::script {

// Each moves the actor through a sub-step of `duration` seconds, in which it would cover `distance`
// metres, and returns whether the action is over. It is first called with 0, as it begins.
bool carry_out(World& world, int actor, const MoveSideways&, ElementState& state, float duration,
               float distance);
bool carry_out(World& world, int actor, const FollowCourse&, ElementState& state, float duration,
               float distance);

// Moves an actor that no action steers.
void drive_on(World& world, int actor, float duration, float distance);

// Puts an actor on the line through a pose.
void put_at(World& world, int actor, const Pose& pose);

// Where its line and its own turn away from that have it.
Pose pose_of(const World& world, int actor);

}  // namespace lanewise::script
