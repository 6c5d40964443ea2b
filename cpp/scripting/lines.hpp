// The lines on which actors move, and distances along them.
#pragma once

#include "world/world.hpp"

namespace lanewise::script {

inline const Script& script_of(const World& world) { return *world.traffic().script; }

// Whether an actor is in the world, and whether the script is what moves it.
bool is_there(const World& world, int actor);
bool is_scripted(const World& world, int actor);

// In m/s, and negative while it reverses.
float speed_of(const World& world, int actor);
float speed_of(const World& world, const Speed& speed);

// 1 if a lane runs along its road, and -1 if against it.
float road_sign(const World& world, int lane);

// The line of one who faces `heading` at a point. It is a lane, unless it faces across them.
Line line_through(const World& world, Vector point, float heading);
// That of any actor, whoever drives it.
Line line_of(const World& world, int actor);

// The tangent points the way that the line is followed.
Pose pose_on(const World& world, const Line& line);
// A pose in a course's coordinates, on the map.
Pose placed(const Pose& origin, Motion<float> at);

// Moves an actor's line on by `distance`, which may be negative. Returns the metres by which it has
// then run past the end of the road.
double advance(const World& world, int actor, Line& line, double distance);

// The line abreast of a point on an actor's way, and the metres from the actor to there.
struct Abreast {
  Line line;
  float ahead;
};
Abreast abreast_of(const World& world, int actor, Line from, Vector point);

// The same point, as an offset from another lane.
Line moved_to(const World& world, const Line& line, Place lane);

// The centre line of the lane that is `shift` lanes to the left of a line's own. Beyond the lanes
// that can be driven on, the last one's width is repeated.
Line shifted(const World& world, Line line, int shift);

Pose resolve(const World& world, const Position& position);

}  // namespace lanewise::script
