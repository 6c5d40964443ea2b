#include "driving/letting_in.hpp"

#include "driving/lane_choice.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

constexpr float kObstacleRange = 12;  // m

Neighbour obstacle_ahead(const World& world, int slot) {
  if (!world.has_classic_rules && world.is_network() && world.users.lane_shift[slot] == 0 &&
      !world.junctions.may_face_obstacle[slot])
    return {};
  const Neighbour leader = Corridor(world, slot, kBody).leader(0, kObstacleRange + kPullOutRoom);
  return leader && is_obstacle(world, leader.slot) ? leader : Neighbour{};
}

// Whether a vehicle stands in a queue, at a line or before a junction.
bool may_be_waiting(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Neighbour leader = Corridor(world, slot, kBody).leader(0, 2 * kObstacleRange);
  return (leader && users.control[leader.slot] != Control::kParked) ||
         next_stop_line(world, slot, kObstacleRange) ||
         world.map->distance_to_conflict(users.place(slot), kObstacleRange) < kObstacleRange;
}

void cap_acceleration(RoadUsers& users, int slot, Obstacle ahead, float hardest_braking) {
  const float wanted =
      follow(users.following(slot), users.free_speed(slot), users.speed[slot], ahead);
  users.acceleration_cap[slot] = min(users.acceleration_cap[slot], max(wanted, -hardest_braking));
}

// Has the nearest driver who is willing, and can still stop with ease, wait behind `beside`.
void let_in(World& world, int stuck, Place beside) {
  constexpr float kEasyBraking = 3.5f;  // m/s^2
  constexpr int kMostAsked = 12;
  RoadUsers& users = world.users;
  const bool is_owed = is_owed_way(world, stuck, users.wait[stuck].until(world.time));
  float back = 0;  // m from `beside` to where the search goes on
  for (int asked = 0; asked < kMostAsked; ++asked) {
    const Neighbour next = Corridor(world, stuck, place_along(world, stuck, beside, -back), kBody)
                               .follower(kSightRange - back);
    if (!next) return;
    const int other = next.slot;
    const float gap = back + next.gap, speed = users.speed[other];
    if (users.control[other] == Control::kDriver) {
      const Following driver = users.following(other);
      if (is_owed && users.is_background(other) && square(speed) < 2 * kEasyBraking * (gap - 1))
        return cap_acceleration(users, other, {gap}, kFirmBraking);
      if (makes_room(users, other) && can_let_in(driver, speed, {gap}))
        return cap_acceleration(users, other, {gap}, driver.comfortable_braking);
    }
    back = gap + users.nose[other] + users.tail[stuck] + 1;
  }
}

}  // namespace

bool is_owed_way(const World& world, int slot, float waited) {
  constexpr float kRound = 4 * kPatience;
  if (world.has_classic_rules && !world.users.is_background(slot)) return false;
  return std::fmod(waited, kRound) > kPatience;
}

bool is_obstacle(const World& world, int slot) {
  const RoadUsers& users = world.users;
  if (users.speed[slot] > 0.1f) return false;
  if (users.control[slot] == Control::kParked) return true;
  if (world.is_network() && world.junctions.closed_at[slot] < 2 * kObstacleRange) return false;
  // A driver in a queue has its reasons. Anyone else has to stand for a while.
  const bool is_driver = users.control[slot] == Control::kDriver;
  const bool is_queueing =
      is_driver && (users.lane_policy[slot] != LanePolicy::kKeep || !world.is_network() ||
                    world.junctions.held_at[slot] < kInfinity);
  const bool is_first =
      !is_driver || users.gap[slot] > kObstacleRange || users.leader_speed[slot] == 0;
  const float waited = users.wait[slot].until(world.time);
  if (is_queueing || !is_first || waited <= kPatience) return false;
  // A stranger's or a player's reasons are unknown, so any that it could have count for long.
  constexpr float kLongestWait = 120;  // s
  const bool is_unknown =
      !is_driver && !world.has_classic_rules && (world.hides_routes || world.is_player(slot));
  return !is_unknown || waited > kLongestWait || !may_be_waiting(world, slot);
}

bool is_behind_obstacle(const World& world, int slot) {
  return world.users.speed[slot] < kCrawl && obstacle_ahead(world, slot);
}

int side_to_get_out(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  if (users.speed[slot] >= kCrawl || users.control[slot] >= Control::kReplay) return 0;
  const Place place = users.place(slot);
  const auto can_change = [&](int side) { return has_room_to_change(map, place, side, 0, true); };
  if (users.near_ending(slot) && map.room(place) < kChangingRoom + 2 * users.longer_nose(slot)) {
    const int side = side_that_goes_on(map, place);
    return side != 0 && can_change(side) ? side : 0;
  }
  const int wanted = side_towards_goal(world, slot);
  if (wanted != 0 && room_for_changes(world, slot) < kPullOutRoom && can_change(wanted))
    return wanted;
  if (!obstacle_ahead(world, slot)) return 0;
  for (int side : {wanted, kLeft, kRight}) {
    if (side == 0 || !can_change(side)) continue;
    const Place beside = map.shifted(place, side).place;
    const Neighbour leader = Corridor(world, slot, beside, kBody).leader(0, 2 * kObstacleRange);
    if (map.room(beside) > 2 * kChangingRoom &&
        !(leader && users.control[leader.slot] == Control::kParked)) {
      return side;
    }
  }
  return 0;
}

void open_gaps_for_goals(World& world) {
  constexpr float kEasing = 1.2f, kNoticed = 50, kUrgentTime = 12;  // m/s^2, m, s
  RoadUsers& users = world.users;
  for_each_flagged(users.is_judged, users.used, [&](int slot) {
    const Place place = users.place(slot);
    const int changes = world.goal_of(slot) ? world.goal_of(slot)->lane_changes(place.lane) : 0;
    if (changes == 0 || users.speed[slot] < kWalkingPace || !are_changes_due(world, slot, place))
      return;
    const Place beside = world.map->shifted(place, changes > 0 ? kLeft : kRight).place;
    const Neighbour next =
        beside ? Corridor(world, slot, beside, kBody).follower(kNoticed) : Neighbour{};
    const bool is_urgent =
        world.goal_of(slot)->last_chance(place) < kUrgentTime * users.speed_limit[slot];
    if (!next || !users.is_background(next.slot) || !(users.yields[next.slot] || is_urgent)) return;
    const Obstacle asking{next.gap, users.speed[slot]};
    if (can_let_in(users.following(next.slot), users.speed[next.slot], asking))
      cap_acceleration(users, next.slot, asking, kEasing);
  });
}

void let_in_stuck_vehicles(World& world) {
  RoadUsers& users = world.users;
  for_each_flagged(users.needs_perception, users.used, [&](int slot) {
    if (users.speed[slot] >= kWalkingPace || users.control[slot] == Control::kParked) return;
    const bool is_driver = users.control[slot] == Control::kDriver;
    const bool may_change = !is_driver || users.lane_policy[slot] != LanePolicy::kKeep;
    if (users.speed[slot] < kCrawl) users.wait[slot].go_on(world.time);
    // An agent may move off again before the next update of the right of way.
    if (!is_driver && users.speed[slot] < kFullStop) note_stop(world, slot);
    // Few of those who queue have a lane beside them, so that is asked first.
    if (!may_change || !(users.station_flags[slot] & (kOpenLeft | kOpenRight))) return;
    if (is_driver && users.lane_shift[slot] == 0) {
      constexpr float kSwervingRoom = 2;  // m on top of the usual gap
      if (const Neighbour obstacle = obstacle_ahead(world, slot))
        cap_acceleration(users, slot,
                         {obstacle.gap - kSwervingRoom * (users.is_heavy(slot) ? 3 : 1)},
                         kFirmBraking / 2);
    }
    if (const int side = side_to_get_out(world, slot))
      let_in(world, slot, world.map->shifted(users.place(slot), side).place);
  });
}

}  // namespace lanewise
