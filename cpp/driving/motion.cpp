#include "driving/motion.hpp"

#include "driving/idm.hpp"
#include "driving/lane_tracker.hpp"

namespace lanewise {

namespace {

// Each law is evaluated for every slot and its result then selected: a branch would end the
// vectors.

inline void accelerate(Vehicles& vehicles, int slot) {
  const Obstacle ahead{vehicles.gap[slot], vehicles.leader_speed[slot],
                       vehicles.leader_braking[slot]};

  const float speed = vehicles.speed[slot];
  const float for_bends = slow_for_bend(speed, vehicles.curve_speed[slot]);
  const float followed =
      min(follow(vehicles.following(slot), vehicles.free_speed(slot), speed, ahead),
          min(vehicles.acceleration_cap[slot], for_bends));
  const float commanded = vehicles.commanded_acceleration[slot];
  vehicles.acceleration[slot] = vehicles.control[slot] == Control::kDriver ? followed : commanded;
}

inline void steer(Vehicles& vehicles, int slot) {
  const float tightest = min(1 / vehicles.wheelbase[slot],  // at full lock
                             kMaxLateralAcceleration / square(max(vehicles.speed[slot], 0.1f)));
  const float guided = vehicles.guided_curvature[slot];
  const float tracked =
      track_lane(vehicles.offset[slot] - vehicles.target_offset[slot], vehicles.sin_error[slot],
                 vehicles.lane_curvature[slot], vehicles.speed[slot]);
  const float allowed = clamp(guided < kInfinity ? guided : tracked, -tightest, tightest),
              commanded = vehicles.curvature[slot];
  vehicles.curvature[slot] = vehicles.tracks_lane(slot) ? allowed : commanded;
}

inline void move(Vehicles& vehicles, int slot, float duration) {
  const Motion<float> start = vehicles.motion(slot);
  const Control control = vehicles.control[slot];
  const float moving =
      (control == Control::kTrajectory) | (control == Control::kReplay) ? 0 : duration;
  const Motion<float> end =
      advance(start, vehicles.acceleration[slot], vehicles.curvature[slot], moving);
  vehicles.set_motion(slot, end);
  vehicles.acceleration[slot] = (end.speed - start.speed) / duration;
}

}  // namespace

LANEWISE_VECTORISED void drive(Vehicles& vehicles, float duration) {
  // Three short loops, because the processor cannot overlap the turns of one long one.
  for_each_slot(vehicles.slots, [&](int slot) { accelerate(vehicles, slot); });
  for_each_slot(vehicles.slots, [&](int slot) { steer(vehicles, slot); });
  for_each_slot(vehicles.slots, [&](int slot) { move(vehicles, slot, duration); });
}

}  // namespace lanewise
