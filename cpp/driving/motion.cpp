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

inline void roll(Vehicles& vehicles, int slot, float duration) {
  const Control control = vehicles.control[slot];
  const float moving =
      (control == Control::kTrajectory) | (control == Control::kReplay) ? 0 : duration;
  const float start_speed = vehicles.speed[slot];
  const auto [speed, distance] = travel(start_speed, vehicles.acceleration[slot], moving);
  vehicles.speed[slot] = speed;
  vehicles.acceleration[slot] = (speed - start_speed) / duration;
  vehicles.driven[slot] = distance;
}

inline void move(Vehicles& vehicles, int slot) {
  const Motion<float> end =
      along_arc(vehicles.motion(slot), vehicles.curvature[slot], vehicles.driven[slot]);
  vehicles.x[slot] = end.x;
  vehicles.y[slot] = end.y;
  vehicles.heading[slot] = end.heading;
}

}  // namespace

LANEWISE_VECTORISED void drive(Vehicles& vehicles, float duration) {
  // Short loops, because the processor cannot overlap the turns of a long one.
  for_each_slot(vehicles.slots, [&](int slot) { accelerate(vehicles, slot); });
  for_each_slot(vehicles.slots, [&](int slot) { steer(vehicles, slot); });
  for_each_slot(vehicles.slots, [&](int slot) { roll(vehicles, slot, duration); });
  for_each_slot(vehicles.slots, [&](int slot) { move(vehicles, slot); });
  for_each_slot(vehicles.slots,
                [&](int slot) { vehicles.set_heading(slot, vehicles.heading[slot]); });
}

}  // namespace lanewise
