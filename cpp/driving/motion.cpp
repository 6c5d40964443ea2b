#include "driving/motion.hpp"

#include "driving/idm.hpp"
#include "driving/lane_tracker.hpp"

namespace lanewise {

LANEWISE_VECTORISED void drive(Vehicles& vehicles, float duration) {
  // Every law is evaluated for every slot and the result selected: a branch would end the vectors.
  for_each_slot(vehicles.slots, [&](int slot) {
    const Control control = vehicles.control[slot];
    const float speed = vehicles.speed[slot], wheelbase = vehicles.wheelbase[slot];

    const float followed = min(
        follow(vehicles.following(slot), vehicles.free_speed(slot), speed,
               {vehicles.gap[slot], vehicles.leader_speed[slot], vehicles.leader_braking[slot]}),
        vehicles.acceleration_cap[slot]);
    const float commanded = vehicles.commanded_acceleration[slot];
    const float acceleration = control == Control::kDriver ? followed : commanded;

    const float tracked =
        clamp(track_lane(vehicles.offset[slot] - vehicles.target_offset[slot],
                         vehicles.sin_error[slot], vehicles.lane_curvature[slot], speed),
              -1 / wheelbase, 1 / wheelbase);
    const float steered = vehicles.commanded_curvature[slot];
    const float curvature = control == Control::kSteering ? steered : tracked;

    const float moving = control == Control::kTrajectory ? 0 : duration;
    vehicles.set_motion(slot, advance(vehicles.motion(slot), acceleration, curvature, moving));
    vehicles.acceleration[slot] = (vehicles.speed[slot] - speed) / duration;
  });
}

}  // namespace lanewise
