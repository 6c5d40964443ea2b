#include "motion/moving.hpp"

namespace lanewise {

namespace {

inline void change_speed(RoadUsers& users, int slot, float duration) {
  const Control control = users.control[slot];
  const float moving =
      (control == Control::kTrajectory) | (control == Control::kReplay) ? 0 : duration;
  const float start_speed = users.speed[slot];
  const auto [speed, distance] =
      travel(start_speed, users.acceleration[slot], moving, users.top_speed[slot]);
  users.speed[slot] = speed;
  users.acceleration[slot] = (speed - start_speed) / duration;
  users.driven[slot] = distance;
}

inline void change_pose(RoadUsers& users, int slot) {
  const Motion<float> end =
      along_arc(users.motion(slot), users.curvature[slot], users.driven[slot]);
  users.x[slot] = end.x;
  users.y[slot] = end.y;
  users.heading[slot] = end.heading;
}

}  // namespace

LANEWISE_VECTORISED void move(RoadUsers& users, float duration) {
  // Short loops, because the processor cannot overlap the turns of a long one.
  for_each_slot(users.slots, [&](int slot) { change_speed(users, slot, duration); });
  for_each_slot(users.slots, [&](int slot) { change_pose(users, slot); });
  for_each_slot(users.slots, [&](int slot) { users.set_heading(slot, users.heading[slot]); });
}

}  // namespace lanewise
