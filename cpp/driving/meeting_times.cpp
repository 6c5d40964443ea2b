#include "driving/meeting_times.hpp"

#include "driving/restraint.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

// The seconds for `distance` metres, speeding up to `top`.
float time_for(float distance, float speed, float acceleration, float top) {
  if (distance <= 0) return 0;
  top = max(top, max(speed, kInching));
  const float speeding = min((square(top) - square(speed)) / (2 * acceleration), distance);
  const float reached = std::sqrt(square(speed) + 2 * acceleration * speeding);
  return (reached - speed) / acceleration + (distance - speeding) / top;
}

// The same for the driver, whose acceleration takes a moment to build up.
float own_time(const World& world, int slot, float distance) {
  constexpr float kLag = 0.25f;      // s from a standstill, for each m/s^2 that is lacking
  constexpr float kHalfLag = 3;      // m/s at which that costs half as much
  constexpr float kNearlyThere = 1;  // m/s below the top speed
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot], most = users.max_acceleration[slot];
  const Place halfway = place_along(world, slot, users.place(slot), distance / 2);
  const float top = min(users.speed_limit[slot], world.map->station(halfway).curve_speed);
  const float lag = kLag * max(most - users.acceleration[slot], 0.0f) / (1 + speed / kHalfLag);
  return time_for(distance, speed, most, top) + (speed < top - kNearlyThere ? lag : 0);
}

}  // namespace

bool is_gone_first(const World& world, int slot, const Meeting& with, float margin) {
  const float its_speed = world.users.speed[with.other];
  const float time = own_time(world, slot, with.own_entry) - margin;
  // One who is braking goes on with that for a moment.
  constexpr float kMoment = 1;  // s
  const float slower =
      max(its_speed + kMoment * min(world.users.acceleration[with.other], 0.0f), 0.0f);
  const float its_way = slower * time;
  if (with.kind == ConflictKind::kCrossing) return its_way > with.its_exit;
  return with.gap_after + its_way > max(with.own_entry, 0.0f);
}

bool is_across_first(const World& world, int slot, const Meeting& with, float margin) {
  constexpr float kItsAcceleration = 1.5f;  // m/s^2
  const RoadUsers& users = world.users;
  return own_time(world, slot, with.own_exit) + margin <
         time_for(with.its_entry, users.speed[with.other], kItsAcceleration,
                  users.speed_limit[with.other]);
}

bool is_well_ahead(const World& world, int slot, const Meeting& with) {
  constexpr float kItsAcceleration = 1.5f, kTurningSpeed = 7;  // m/s^2, m/s
  constexpr float kHeadway = 0.8f;                             // s
  const RoadUsers& users = world.users;
  const float way = max(with.own_entry - committed_distance(kTurningSpeed), 0.0f);
  const float time = own_time(world, slot, way);
  const auto [its_speed, its_way] =
      travel(users.speed[with.other], kItsAcceleration, time, kTurningSpeed);
  const float reached = time > 0 ? 2 * way / time - users.speed[slot] : users.speed[slot];
  const float slowing = square(max(its_speed - reached, 0.0f)) / Restraint::kEasy;
  return with.gap_before + way - its_way > kStandingGap + kHeadway * its_speed + slowing;
}

bool leaves_gap(const World& world, int slot, const Meeting& with) {
  // The seconds to spare shrink as the driver waits, until the other has to ease off a little.
  constexpr float kUsualMargin = 0.7f, kLeastMargin = -0.5f;  // s
  constexpr float kImpatience = 1.0f / 30;                    // s less for each second waited
  const RoadUsers& users = world.users;
  const float its_speed = users.speed[with.other];
  if (its_speed < kMoving || is_gone_first(world, slot, with, 0)) return true;
  const float margin =
      max(kUsualMargin - kImpatience * users.wait[slot].until(world.time), kLeastMargin);
  if (with.kind == ConflictKind::kCrossing) return is_across_first(world, slot, with, margin);
  // Once the driver has joined, the other has to be able to slow down to its speed.
  const float way = max(with.own_entry, 0.0f) + kDefaultCar.length;
  const float time = own_time(world, slot, way);
  const float reached = min(2 * way / time - users.speed[slot], users.free_speed(slot));
  const float slowing = square(max(its_speed - reached, 0.0f)) / (2 * Restraint::kLate);
  return with.gap_before + way - its_speed * time > kStandingGap + margin * its_speed + slowing;
}

}  // namespace lanewise
