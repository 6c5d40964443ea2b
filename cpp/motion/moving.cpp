#include "motion/moving.hpp"

namespace lanewise {

namespace {

// If it compensates, this is Kahan's summation: it takes out `error`, which becomes the new sum's.
template <bool kCompensates>
inline void add(float& sum, float& error, float term) {
  const float start = sum, due = kCompensates ? term - error : term;
  sum = start + due;
  if constexpr (kCompensates) error = (sum - start) - due;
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

template <bool kCompensatesPosition, bool kCompensatesHeading>
inline void change_pose(RoadUsers& users, int slot) {
  const Motion<float> change = arc(users.heading[slot], users.curvature[slot], users.driven[slot]);
  add<kCompensatesPosition>(users.x[slot], users.x_error[slot], change.x);
  add<kCompensatesPosition>(users.y[slot], users.y_error[slot], change.y);
  add<kCompensatesHeading>(users.heading[slot], users.heading_error[slot], change.heading);
}

template <bool kCompensatesPosition, bool kCompensatesAll>
inline void move_all(RoadUsers& users, float duration) {
  // Short loops, because the processor cannot overlap the turns of a long one.
  for_each_slot(users.used,
                [&](int slot) { change_speed<kCompensatesAll>(users, slot, duration); });
  for_each_slot(users.used,
                [&](int slot) { change_pose<kCompensatesPosition, kCompensatesAll>(users, slot); });
  for_each_slot(users.used, [&](int slot) { users.set_heading(slot, users.heading[slot]); });
}

}  // namespace

LANEWISE_VECTORISED void move(const Map& map, RoadUsers& users, float duration) {
  if (rounding_matters(duration)) {
    move_all<true, true>(users, duration);
  } else if (rounding_matters(map, duration)) {
    move_all<true, false>(users, duration);
  } else {
    move_all<false, false>(users, duration);
  }
}

LANEWISE_VECTORISED bool has_anyone_leapt(const RoadUsers& users) {
  // GCC vectorises this as it is, and with OpenMP's reduction it would take far longer.
  int leaps = 0;
  for (int slot = 0, end = padded(users.used); slot < end; ++slot) leaps += users.has_leapt(slot);
  return leaps > 0;
}

}  // namespace lanewise
