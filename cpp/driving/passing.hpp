// Passing a cyclist or a parked car on a road with one lane each way.
//
// The driver stays in its lane's order, and only keeps an offset from the centre line. If that
// takes it into the oncoming lane, it closes as much of that as it needs.
#pragma once

#include "world/corridor.hpp"

namespace lanewise {

// The side on which drivers pass, which is that of the oncoming traffic.
inline float passing_side(const Map& map) { return static_cast<float>(-map.driving_side()); }

inline bool is_passing(const World& world, int slot) {
  return passing_side(*world.map) * world.users.commanded_offset[slot] > 0;
}

// Metres left of the centre line that a driver with a commanded offset steers for.
float offset_kept(const World& world, int slot);

// The path curvature (1/m) with which a passing driver steers for its line.
float curvature_for_passing(const World& world, int slot);

// For a driver who keeps an offset: the first leader that it does not simply drive past.
Neighbour leader_in_the_way(const World& world, int slot, const Corridor& corridor);

// At an update of the right of way: lets drivers begin and end passing, keeps cyclists at the kerb,
// and closes the oncoming lanes that vehicles are in.
void update_passing(World& world);

// Metres to where a driver waits: with room to pull out behind a vehicle that it cannot pass yet,
// or with room to pull in before one that comes towards it.
float distance_to_waiting_place(const World& world, int slot, const Corridor& corridor,
                                Neighbour leader);

// Whether a vehicle reaches into the path of those who keep to the oncoming lane's centre.
bool is_over_centre_line(const World& world, int slot);

}  // namespace lanewise
