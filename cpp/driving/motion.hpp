// The vector loop: car following, steering and kinematics for all vehicles at once.
#pragma once

#include "world/vehicles.hpp"

namespace lanewise {

// Moves every vehicle that does not follow a trajectory on by `duration` seconds.
void drive(Vehicles& vehicles, float duration);

}  // namespace lanewise
