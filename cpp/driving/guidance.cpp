#include "driving/guidance.hpp"

#include "map/guide.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

LANEWISE_VECTORISED void flag_guided(Vehicles& vehicles) {
  for_each_slot(vehicles.slots, [&](int slot) {
    vehicles.guided_curvature[slot] = kInfinity;
    vehicles.scratch[slot] = ((vehicles.station_flags[slot] & kTight) != 0) &
                             (vehicles.lane_shift[slot] == 0) & vehicles.tracks_lane(slot);
  });
}

}  // namespace

void guide(World& world) {
  Vehicles& vehicles = world.vehicles;
  flag_guided(vehicles);
  for_each_flagged(vehicles.scratch, vehicles.slots, [&](int slot) {
    vehicles.guided_curvature[slot] =
        guided_curvature(*world.map, vehicles.position(slot), vehicles.direction(slot),
                         place_along(world, slot, vehicles.place(slot), kGuideDistance));
  });
}

}  // namespace lanewise
