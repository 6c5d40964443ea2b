#include "motion/moving.hpp"

namespace lanewise {

namespace {

// Kahan's summation: adds `term` and takes out `error`, which becomes that of the new sum.
inline void add_compensated(float& sum, float& error, float term) {
  const float start = sum, due = term - error;
  sum = start + due;
  error = (sum - start) - due;
}

template <bool kCompensates>
inline void change_speed(RoadUsers& users, int slot, float duration) {
  const float moving = users.has_given_motion(slot) ? 0 : duration;
  const float start_speed = users.speed[slot], top_speed = users.top_speed[slot];
  const float start_error = kCompensates ? users.speed_error[slot] : 0;
  const float acceleration =
      kCompensates ? users.acceleration[slot] - start_error / duration : users.acceleration[slot];
  const auto [speed, distance] = travel(start_speed, acceleration, moving, top_speed);
  float gained = speed - start_speed;
  if constexpr (kCompensates) {
    // What the bounds on the speed have cut off is no error.
    const float error =
        clamp(gained - acceleration * moving, speed - max(top_speed, start_speed), speed);
    users.speed_error[slot] = error;
    gained -= error - start_error;
  }
  users.speed[slot] = speed;
  users.acceleration[slot] = gained / duration;
  users.driven[slot] = distance;
}

template <bool kCompensates>
inline void change_pose(RoadUsers& users, int slot) {
  const Motion<float> change = arc(users.heading[slot], users.curvature[slot], users.driven[slot]);
  if constexpr (kCompensates) {
    add_compensated(users.x[slot], users.x_error[slot], change.x);
    add_compensated(users.y[slot], users.y_error[slot], change.y);
    add_compensated(users.heading[slot], users.heading_error[slot], change.heading);
  } else {
    users.x[slot] += change.x;
    users.y[slot] += change.y;
    users.heading[slot] += change.heading;
  }
}

template <bool kCompensates>
inline bool move_all(RoadUsers& users, float duration) {
  // Short loops, because the processor cannot overlap the turns of a long one.
  const bool has_leap = for_any_slot(users.slots, [&](int slot) {
    change_speed<kCompensates>(users, slot, duration);
    return users.has_leapt(slot);
  });
  for_each_slot(users.slots, [&](int slot) { change_pose<kCompensates>(users, slot); });
  for_each_slot(users.slots, [&](int slot) { users.set_heading(slot, users.heading[slot]); });
  return has_leap;
}

}  // namespace

LANEWISE_VECTORISED bool move(const Map& map, RoadUsers& users, float duration) {
  return rounding_matters(map, duration) ? move_all<true>(users, duration)
                                         : move_all<false>(users, duration);
}

}  // namespace lanewise
