// How the careful driver works the pedals. It looks at the same things as the other rule-based
// drivers, but brakes no harder than the distances call for, and changes its acceleration slowly.
#pragma once

#include "driving/idm.hpp"
#include "world/world.hpp"

namespace lanewise {

// The most that it accelerates behind an obstacle. This is IDM's wish for a gap without its wish
// for speed, so that the driver settles at its own headway.
float follow_gently(Following driver, float speed, Obstacle ahead);

// The most with which it stops `distance` metres ahead to wait for a gap in another lane. It brakes
// late, since a driver who has slowed down finds none.
float stop_late(const World& world, int slot, float distance);

// The most with which it comes to rest far enough behind its leader to steer round it.
float stay_able_to_pull_out(const World& world, int slot);

// For a sub-step of `duration` seconds, once `perceive` and the right of way are up to date.
float careful_acceleration(const World& world, int slot, float duration);

}  // namespace lanewise
