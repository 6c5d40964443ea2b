// Putting vehicles on the road, each where it can stop behind the one in front.
#pragma once

#include "simulation/draws.hpp"

namespace lanewise {

// Everyone can stop in time even if they begin to brake this late.
inline constexpr float kSpawnReaction = 0.2f;  // s

// The places on a map, about a metre apart, at which a car may appear.
std::vector<Place> free_places(const Map& map);

// A slot without a vehicle, or kNone.
int free_slot(const World& world);

// One of the traffic's classes, or null for the default car. An empty mix takes no draw.
const VehicleClass* draw_class(World& world, const Mix& mix);

// Gives a vehicle a rule-based driver from these ranges.
void draw_driver(World& world, int slot, const DriverRanges& ranges, const Draws& draws);

// After each of these, the lane order must be refreshed.

// Puts a vehicle into a slot, in the lane that it is nearest to. It heads for the trip's goal.
void spawn_placed(World& world, int slot, const Placed& placed);

// Puts a background car on a centre line, and draws its driver and any traffic agent.
void spawn_car(World& world, int slot, std::int64_t id, Place place, float speed, int route,
               const Draws& draws, const VehicleClass* sort = nullptr);

// The highest speed at which a vehicle may appear, as far as the road itself goes.
float spawn_speed_limit(const Map& map, Place place, const Body& body = kDefaultCar);

// Spawns a car if there are gaps of `least_gap` metres and nobody has to brake hard for it.
bool try_spawn(World& world, int slot, Place place, Range speed, float least_gap, int route = kNone,
               const VehicleClass* sort = nullptr);

}  // namespace lanewise
