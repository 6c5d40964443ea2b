// What rule-based drivers watch out for.
#pragma once

#include "driving/idm.hpp"
#include "world/corridor.hpp"

namespace lanewise {

// Drivers wait this far short of a dead end, which leaves them the room to pull out.
inline constexpr float kPullOutRoom = 5;  // m
inline constexpr float kTightestPullOut =
    1.4f;  // m behind an obstacle, with the wheels at full lock
inline constexpr float kCrawl = 1, kWalkingPace = 3;  // m/s

// The reasons in `needs_perception`.
enum PerceptionReason { kIsBusy = 1, kIsSlow = 2 };

inline Obstacle as_obstacle(const RoadUsers& users, Neighbour leader) {
  if (!leader) return {};
  return {leader.gap, users.lane_speed[leader.slot], -users.acceleration[leader.slot]};
}

// A driver's acceleration behind an obstacle. Behaviors such as `idm` keep to plain IDM.
template <bool kIsClassic>
inline float follow_as(const RoadUsers& users, int slot, Obstacle ahead) {
  const Following driver = users.following(slot);
  const float free_speed = users.free_speed(slot), speed = users.speed[slot];
  if constexpr (kIsClassic) return follow(driver, free_speed, speed, ahead);
  const bool is_fluent = users.is_background(slot) | (users.is_careful[slot] != 0);
  return follow_fluently(driver, free_speed, speed, ahead, is_fluent);
}

// Metres beyond which a leader makes no difference to a driver, even if it stands.
inline float following_range(const RoadUsers& users, int slot) {
  const float speed = users.speed[slot];
  return min(35 + speed * (2.5f + speed / 3), kSightRange);
}

// The end of a lane that has `room` metres left.
inline Obstacle dead_end(const RoadUsers& users, int slot, float room) {
  return {room - users.nose[slot] - kPullOutRoom};
}
inline Obstacle dead_end(const World& world, int slot, Place place) {
  return dead_end(world.users, slot, world.map->room(place));
}

// Metres before a lane's end in which its traffic is let in, by one whose own lane has `room`.
inline float merge_zone(float speed, float room) {
  constexpr float kShortest = 80, kTime = 7;  // m, s
  return min(max(kShortest, kTime * speed), room - kPullOutRoom);
}

// Only courteous drivers react to a car that is merely heading for their lane.
inline int heeded_claims(const RoadUsers& users, int slot) {
  return kBody | kSignal | kDrift * users.yields[slot];
}

// A careful driver is courteous too, but first gets through a lane change of its own.
inline bool makes_room(const RoadUsers& users, int slot) {
  return users.yields[slot] &&
         !(users.is_careful[slot] && (users.lane_shift[slot] != 0 || users.side_claim[slot]));
}

// Whether a courteous driver can still let `merger` in. At a crawl it gives up, so that it never
// waits for ever on a car that does not come.
inline bool can_let_in(const Following& driver, float speed, Obstacle merger) {
  const float room = merger.gap - 0.5f * driver.minimum_gap;
  return (speed > kCrawl) & (room > 0) &
         (square(max(speed - merger.speed, 0.0f)) < 2 * driver.comfortable_braking * room);
}

// These two fill the columns from which accelerations and steering are worked out.

// Serves the background drivers who only cruise behind the next vehicle in their lane, and flags
// everyone else as `needs_perception`. What lies past a lane's end is left to the right of way.
// It also flags those that `may_collide`.
void find_leaders(World& world);

// Also flags the background drivers who keep an offset from their lane's centre.
void flag_offset_drivers(RoadUsers& users);

// Serves one vehicle in the general case: across lane joins, and into neighbouring lanes.
void perceive(World& world, int slot);

}  // namespace lanewise
