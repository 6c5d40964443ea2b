#include "driving/pass_planning.hpp"

#include "driving/closures.hpp"
#include "driving/letting_in.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

// How long and how far a driver has to go to gain `distance` metres on a vehicle, and pull in.
Pass timed(const RoadUsers& users, int slot, float across, float distance, float its_speed) {
  constexpr float kStep = 0.5f, kLongest = 30, kReturnTime = 1.5f;  // s
  const float top = min(users.free_speed(slot), users.top_speed[slot]);
  Pass pass{across, 0, 0, its_speed > kFullStop, distance};
  float speed = users.speed[slot];
  for (; pass.length - its_speed * pass.seconds < distance && pass.seconds < kLongest;
       pass.seconds += kStep) {
    speed = min(speed + 0.7f * users.max_acceleration[slot] * kStep, top);
    pass.length += speed * kStep;
  }
  pass.length += kReturnTime * speed + pull_out_room(users, slot) + users.nose[slot];
  pass.seconds += kReturnTime;
  return pass;
}

}  // namespace

bool stays_put(const World& world, int slot) {
  constexpr float kAtKerb = 0.5f;  // m off the centre line
  const RoadUsers& users = world.users;
  if (users.speed[slot] > kFullStop || users.kind[slot] == Kind::kPedestrian) return false;
  return is_obstacle(world, slot) ||
         (users.control[slot] != Control::kDriver && users.kind[slot] != Kind::kBicycle &&
          -passing_side(*world.map) * users.offset[slot] > kAtKerb);
}

bool is_passable(const World& world, int slot, Neighbour other) {
  const RoadUsers& users = world.users;
  if (!other || world.order[other.rank].is_side()) return false;
  if (stays_put(world, other.slot)) return true;
  const float speed = users.speed[other.slot];
  return users.kind[other.slot] == Kind::kBicycle && users.kind[slot] != Kind::kBicycle &&
         !is_passing(world, other.slot) &&
         (is_passing(world, slot) ? speed > kCrawl || other.gap < 0
                                  : speed > kCrawl && speed < 0.7f * users.free_speed(slot));
}

float across_beside(const World& world, int slot, int other) {
  constexpr float kFromCyclist = 1.5f, kFromParked = 0.7f, kLeast = 0.45f;  // m
  const float half = world.users.half_width[slot], touching = outer_edge(world, other) + half;
  if (world.users.kind[other] == Kind::kBicycle) return touching + kFromCyclist;
  // It is worth passing closer to stay in the lane.
  return touching + kLeast <= -half ? min(touching + kFromParked, -half) : touching + kFromParked;
}

std::optional<Pass> plan_pass(const World& world, int slot, bool cut_short) {
  constexpr float kAheadOfCyclist = 4;  // m
  const RoadUsers& users = world.users;
  const Corridor corridor(world, slot, kBody);
  const bool has_begun = is_passing(world, slot);
  const float length = users.nose[slot] + users.tail[slot];
  const float pull_in_room = 2 * pull_out_room(users, slot) + length;
  float across = -kInfinity, its_speed = 0;
  float end = -kInfinity;  // m from the own front to where the own tail is past the row
  const auto include = [&](int other, float its_front) {
    across = max(across, across_beside(world, slot, other));
    its_speed = max(its_speed, users.speed[other]);
    end = its_front + (users.kind[other] == Kind::kBicycle ? kAheadOfCyclist : 0);
  };
  if (const Neighbour behind = has_begun ? corridor.follower(20) : Neighbour{};
      is_passable(world, slot, behind) &&
      behind.gap < (users.kind[behind.slot] == Kind::kBicycle ? kAheadOfCyclist : 0)) {
    include(behind.slot, -behind.gap - length);
  }
  Neighbour next = corridor.leader(0, kLookout);
  for (int count = 1; count <= kLongestRow && is_passable(world, slot, next); ++count) {
    const float closing = max(users.speed[slot] - users.speed[next.slot], 0.0f);
    const float timely = max(3 * closing, square(closing) / 3) + pull_out_room(users, slot) +
                         users.speed[slot] * users.time_headway[slot] + (has_begun ? 20 : 3);
    if (next.gap > (end == -kInfinity ? timely : end + pull_in_room)) break;
    const bool is_moving = users.speed[next.slot] > kFullStop;
    const bool can_stay_behind =
        next.gap > square(closing) / kFirmBraking + (is_moving ? 0 : kTightestPullOut);
    const bool is_committed =
        !is_moving &&
        (end > -kInfinity || passing_side(*world.map) * users.offset[slot] > kSidewaysPlay);
    if (cut_short &&
        ((can_stay_behind && !is_committed) ||
         across_beside(world, slot, next.slot) > across_kept(world, slot) + 2 * kSidewaysPlay))
      break;
    include(next.slot, next.gap + users.nose[next.slot] + users.tail[next.slot]);
    next = corridor.leader(count);
  }
  if (end + length <= 0) return {};
  const Pass pass = timed(users, slot, across, end + length, its_speed);
  if (has_begun || !next) return pass;
  const bool drives_on = users.speed[next.slot] > kWalkingPace && !pass.is_of_moving;
  const float needed = pass.is_of_moving ? pass.length + pull_in_room : end + pull_in_room;
  return drives_on || next.gap > needed ? std::optional(pass) : std::nullopt;
}

bool road_allows(const World& world, int slot, const Pass& pass) {
  constexpr float kStride = 3;  // m
  const Map& map = *world.map;
  const RoadUsers& users = world.users;
  const Place place = users.place(slot);
  // Nothing else gets a driver past what stands in its way for good.
  const bool has_no_choice = !pass.is_of_moving && users.wait[slot].until(world.time) > kPatience;
  const float length = has_no_choice       ? pass.row_length + kStride
                       : pass.is_of_moving ? pass.length + kClearOfJunction
                                           : pass.length;
  if (!leaves_lane(users, slot, pass) && !pass.is_of_moving) return true;
  if (map.distance_to_conflict(place, length) < length || next_stop_line(world, slot, length) ||
      map.ends_within(place, length))
    return false;
  bool is_closed = false;
  for_each_closure(world, slot, place, length, [&](const Closure& closure, float distance) {
    is_closed |= closure.urgency != Urgency::kLooking && distance < length;
  });
  for (float ahead = 0; ahead < length && !is_closed; ahead += kStride) {
    const Place there = place_along(world, slot, place, ahead);
    const bool is_unfit = map.station(there).flags & (kTight | open_towards(-map.driving_side()));
    if (is_unfit && !has_no_choice) return false;
    // It takes some metres to get out of the lane.
    if (!leaves_lane(users, slot, pass) || (has_no_choice && ahead < users.nose[slot])) continue;
    const auto [across, offset] = map.oncoming(there);
    if (!across) return false;
    const bool is_solid = map.station(there).flags & solid_towards(-map.driving_side());
    const float room = std::abs(offset) + map.station(across).half_width -
                       map.station(there).half_width - users.half_width[slot];
    if ((is_solid && !has_no_choice) || pass.across > room + (has_no_choice ? 0.5f : -0.2f) ||
        map.distance_to_conflict(across, 1) < 1) {
      return false;
    }
  }
  return !is_closed;
}

Neighbour first_oncoming(const World& world, int slot) {
  const Place abreast = world.map->oncoming(world.users.place(slot)).place;
  if (!abreast) return {};
  const float tail = world.users.tail[slot], behind = tail + kDefaultCar.length;
  Neighbour first = Corridor(world, slot, {abreast.lane, abreast.s + behind}, kBody).follower();
  first.gap += tail - behind - world.users.nose[slot];
  return first;
}

bool oncoming_traffic_can_wait(const World& world, int slot, const Pass& pass) {
  constexpr float kBraking = 3;  // m/s^2
  const Neighbour first = first_oncoming(world, slot);
  return !first || first.gap + world.users.nose[slot] + kDefaultCar.length - pass.length >
                       square(world.users.speed[first.slot]) / (2 * kBraking);
}

bool oncoming_traffic_allows(const World& world, int slot, const Pass& pass) {
  constexpr float kEasyBraking = 1.5f;  // m/s^2
  const RoadUsers& users = world.users;
  const Neighbour first = first_oncoming(world, slot);
  if (!first) return true;
  const float speed = users.speed[first.slot];
  // Before a vehicle that stands, a driver can pull in slowly.
  const float slowly = pass.row_length + pull_out_room(users, slot) + users.nose[slot];
  const bool all_stand = speed < kFullStop && !pass.is_of_moving;
  const float room =
      first.gap - (all_stand ? min(slowly, pass.length) : pass.length) - kPassingMargin;
  // After a while, the next driver who easily can is asked to wait. It then lets a few through.
  const bool is_waiting =
      speed < kFullStop && users.wait[first.slot].until(world.time) < 3 * kPatience;
  if ((users.wait[slot].until(world.time) > kPatience || is_waiting) &&
      users.control[first.slot] == Control::kDriver)
    return room > speed + square(speed) / (2 * kEasyBraking);
  return room > pass.seconds * max(speed, 0.5f * users.speed_limit[first.slot]);
}

}  // namespace lanewise
