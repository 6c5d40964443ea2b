#include "driving/passing.hpp"

#include "driving/closures.hpp"
#include "driving/letting_in.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

constexpr int kLongestRow = 8;          // vehicles that are passed in one go
constexpr float kLookout = 100;         // m
constexpr float kClearOfJunction = 25;  // m before a conflict from which cyclists take the lane

// A passing driver's commanded offset is that for a lane of this half width, in metres.
constexpr float kUsualHalfWidth = 1.75f;
constexpr float kPassingMargin = 6;  // m that a pass leaves to the oncoming traffic
constexpr float kPlay = 0.35f;       // m

struct Pass {
  float across;           // where the driver keeps, as `across_of` measures it
  float length, seconds;  // until the driver is back in its lane
  bool is_of_moving;
  float row_length;  // m until its tail is past the last vehicle, if that stands
};

// Metres behind a standing vehicle from which another can pull out at ease.
float pull_out_room(const RoadUsers& users, int slot) {
  return max(2 * users.nose[slot] - 1, 6.0f);
}

// Metres by which a vehicle's axle is beyond its lane's border on the passing side. Unlike the
// centre line, that border runs straight on where a lane widens for parked cars.
float across_of(const World& world, int slot) {
  return passing_side(*world.map) * world.users.offset[slot] - world.users.lane_half_width[slot];
}

// The same for the line that a passing driver keeps to.
float across_kept(const World& world, int slot) {
  return passing_side(*world.map) * world.users.commanded_offset[slot] - kUsualHalfWidth;
}

float offset_at(const World& world, int slot, Place place) {
  return passing_side(*world.map) *
         (across_kept(world, slot) + world.map->station(place).half_width);
}

// `across_of` for the furthest part of its body.
float outer_edge(const World& world, int slot) {
  return across_of(world, slot) + world.users.half_width[slot];
}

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
         (is_passing(world, slot) || (speed > kCrawl && speed < 0.7f * users.free_speed(slot)));
}

float across_beside(const World& world, int slot, int other) {
  constexpr float kFromCyclist = 1.5f, kFromParked = 0.7f, kLeast = 0.45f;  // m
  const float half = world.users.half_width[slot], touching = outer_edge(world, other) + half;
  if (world.users.kind[other] == Kind::kBicycle) return touching + kFromCyclist;
  // It is worth passing closer to stay in the lane.
  return touching + kLeast <= -half ? min(touching + kFromParked, -half) : touching + kFromParked;
}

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

// The pass of the row of vehicles ahead, if there is one with room to pull in after it. For a
// driver who is already passing, the row may begin beside it, and it may be `cut_short`.
std::optional<Pass> plan_pass(const World& world, int slot, bool cut_short = false) {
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
        !is_moving && (end > -kInfinity || passing_side(*world.map) * users.offset[slot] > kPlay);
    if (cut_short && ((can_stay_behind && !is_committed) ||
                      across_beside(world, slot, next.slot) > across_kept(world, slot) + 2 * kPlay))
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

bool leaves_lane(const RoadUsers& users, int slot, const Pass& pass) {
  return pass.across + users.half_width[slot] > 0;
}

// Whether the road has two ways, and nothing else to mind, for the whole pass.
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
    if (!leaves_lane(users, slot, pass)) continue;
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

// The first vehicle in the oncoming lane that is not yet past the driver. Its gap is front to
// front.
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
  const float room = first.gap - pass.length - kPassingMargin, speed = users.speed[first.slot];
  // After a while, the next driver who easily can is asked to wait. It then lets a few through.
  const bool is_waiting =
      speed < kFullStop && users.wait[first.slot].until(world.time) < 3 * kPatience;
  if ((users.wait[slot].until(world.time) > kPatience || is_waiting) &&
      users.control[first.slot] == Control::kDriver)
    return room > speed + square(speed) / (2 * kEasyBraking);
  return room > pass.seconds * max(speed, 0.5f * users.speed_limit[first.slot]);
}

// Cyclists keep to the kerb, but take the lane through junctions.
float usual_offset(const World& world, int slot) {
  constexpr float kFromKerb = 0.7f;  // m
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  if (users.kind[slot] != Kind::kBicycle || users.lane_shift[slot] != 0 ||
      (users.station_flags[slot] & (open_towards(map.driving_side()) | kNearEnding | kTight)) ||
      map.distance_to_conflict(users.place(slot), kClearOfJunction) < kClearOfJunction) {
    return 0;
  }
  const Neighbour leader = Corridor(world, slot, kBody).leader(0, kClearOfJunction);
  if (leader && stays_put(world, leader.slot)) return 0;
  return -passing_side(map) * max(users.lane_half_width[slot] - kFromKerb, 0.0f);
}

void keep_to(World& world, int slot, const Pass& pass) {
  constexpr float kLeastOffset = 0.05f;  // m; it marks the driver as passing
  world.users.commanded_offset[slot] =
      passing_side(*world.map) * max(pass.across + kUsualHalfWidth, kLeastOffset);
  if (leaves_lane(world.users, slot, pass)) close_oncoming_lane(world, slot, pass.length);
}

bool is_allowed(const World& world, int slot, const Pass& pass) {
  return road_allows(world, slot, pass) &&
         (!leaves_lane(world.users, slot, pass) || oncoming_traffic_allows(world, slot, pass));
}

// A driver who is passing takes on those who have come into view, if it may. Otherwise it only
// gets past those that it can no longer stay behind.
std::optional<Pass> go_on_passing(const World& world, int slot) {
  const std::optional<Pass> whole = plan_pass(world, slot);
  if (!whole) return {};
  const bool is_as_planned = whole->across < across_kept(world, slot) + kPlay;
  if (is_as_planned && (!whole->is_of_moving || road_allows(world, slot, *whole)) &&
      (!leaves_lane(world.users, slot, *whole) || oncoming_traffic_can_wait(world, slot, *whole)))
    return whole;
  return is_allowed(world, slot, *whole) ? whole : plan_pass(world, slot, true);
}

void consider_passing(World& world, int slot) {
  RoadUsers& users = world.users;
  const Neighbour leader = Corridor(world, slot, kBody).leader(0, kLookout);
  if (!is_passable(world, slot, leader)) return;
  const float least_gap = users.is_heavy(slot) ? users.nose[slot] : kTightestPullOut;
  const std::optional<Pass> pass = plan_pass(world, slot);
  if (!pass || (leader.gap < least_gap && pass->across > across_of(world, slot) + 1)) return;
  if (!is_allowed(world, slot, *pass)) {
    // The oncoming traffic may never leave a gap by itself.
    if (!pass->is_of_moving && is_owed_way(world, slot, users.wait[slot].until(world.time) / 2) &&
        road_allows(world, slot, *pass))
      close_oncoming_lane(world, slot, pass->length + 2 * kPassingMargin, Urgency::kAsking);
    return;
  }
  // Whoever is passing this driver goes first.
  const Neighbour behind = Corridor(world, slot, kBody).follower(30);
  const bool is_being_passed = behind && is_passing(world, behind.slot) &&
                               users.kind[slot] == Kind::kBicycle &&
                               across_of(world, behind.slot) > across_of(world, slot) + 1 &&
                               users.speed[behind.slot] > kCrawl;
  if (!is_being_passed) keep_to(world, slot, *pass);
}

// Whether a driver who goes on straight for a moment stays clear of a vehicle beside it.
bool is_clear_of(const RoadUsers& users, int slot, int other) {
  const float way = 0.5f + 0.3f * max(users.speed[slot] - users.speed[other], 0.0f);
  const Vector axle = users.position(slot) + way * users.direction(slot);
  return !overlap(users.body(slot).box(axle, users.direction(slot), 0.1f), users.box(other));
}

bool may_pass(const World& world, int slot) {
  const RoadUsers& users = world.users;
  return users.control[slot] == Control::kDriver && users.lane_policy[slot] != LanePolicy::kKeep &&
         users.lane_shift[slot] == 0 && !(users.station_flags[slot] & kTight);
}

}  // namespace

bool is_over_centre_line(const World& world, int slot) {
  constexpr float kTolerated = 0.4f;  // m
  const RoadUsers& users = world.users;
  return (users.station_flags[slot] & kTwoWay) && users.cos_error[slot] > 0.5f &&
         users.kind[slot] != Kind::kPedestrian && outer_edge(world, slot) > kTolerated;
}

Neighbour leader_in_the_way(const World& world, int slot, const Corridor& corridor) {
  constexpr float kClearance = 0.3f;  // m
  const RoadUsers& users = world.users;
  const float side = passing_side(*world.map);
  // The inner edge of a vehicle, so many metres ahead of its axle if it keeps its heading.
  const auto inner_edge = [&](int each, float ahead) {
    return across_of(world, each) + side * ahead * users.sin_error[each] - users.half_width[each];
  };
  const auto is_passed = [&](Neighbour other) {
    if (world.order[other.rank].is_side()) return false;
    if (!is_passing(world, slot)) {
      return users.speed[other.slot] > users.speed[slot] &&
             side * users.offset[other.slot] > kClearance &&
             inner_edge(other.slot, 0) > outer_edge(world, slot) + kClearance;
    }
    if (!is_passable(world, slot, other) ||
        across_beside(world, slot, other.slot) > across_kept(world, slot) + 2 * kPlay)
      return false;
    if (other.gap < (users.speed[slot] < kCrawl ? 1 : 0))
      return is_clear_of(users, slot, other.slot);
    const float closing = max(users.speed[slot] - users.speed[other.slot], 0.0f);
    const float to_its_tail = max(other.gap + users.nose[slot], 0.0f);
    return other.gap > 2 * closing + users.nose[slot] ||
           min(inner_edge(slot, users.nose[slot]), inner_edge(slot, 0.8f * to_its_tail)) >
               outer_edge(world, other.slot) + kClearance;
  };
  const float range = following_range(users, slot);
  Neighbour leader = corridor.leader(0, range);
  for (int skipped = 1; leader && skipped <= kLongestRow && is_passed(leader); ++skipped)
    leader = corridor.leader(skipped, range);
  return leader;
}

void update_passing(World& world) {
  constexpr float kUnknownWay = 3;  // s for which another vehicle is expected to stay out
  RoadUsers& users = world.users;
  // Those who are out already come first.
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.present(slot)) continue;
    if (users.control[slot] == Control::kDriver) {
      const auto pass = is_passing(world, slot) ? go_on_passing(world, slot) : std::nullopt;
      users.commanded_offset[slot] = usual_offset(world, slot);
      if (pass) {
        keep_to(world, slot, *pass);
        continue;
      }
    }
    if (is_over_centre_line(world, slot)) {
      const float seconds = users.control[slot] == Control::kDriver ? 1 : kUnknownWay;
      close_oncoming_lane(world, slot, users.nose[slot] + seconds * users.speed[slot]);
    }
  }
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.present(slot) || !may_pass(world, slot) || is_passing(world, slot)) continue;
    // Its leader at the last update tells most drivers that there is nothing to pass.
    if (world.junctions.may_face_obstacle[slot]) consider_passing(world, slot);
  }
}

float distance_to_waiting_place(const World& world, int slot, const Corridor& corridor,
                                Neighbour leader) {
  const RoadUsers& users = world.users;
  const float easy = square(users.speed[slot]) / kFirmBraking;
  if (is_over_centre_line(world, slot)) {
    const Neighbour first = first_oncoming(world, slot);
    const bool edges_in = first && !is_passing(world, slot) && users.speed[slot] < kWalkingPace &&
                          is_clear_of(users, slot, first.slot);
    if (first && !edges_in && first.gap > 0 &&
        outer_edge(world, slot) + outer_edge(world, first.slot) > 0) {
      const float its_way = square(users.speed[first.slot]) / kFirmBraking;
      return first.gap - its_way - (is_passing(world, slot) ? pull_out_room(users, slot) : 1);
    }
  }
  if (!leader || !may_pass(world, slot) || is_passing(world, slot)) return kInfinity;
  // A leader who is passing may hide it.
  const bool is_hidden = is_passing(world, leader.slot) || is_over_centre_line(world, leader.slot);
  const Neighbour ahead = is_hidden ? corridor.leader(1, kLookout) : leader;
  if (!ahead || !stays_put(world, ahead.slot) ||
      (users.station_flags[slot] & open_towards(-world.map->driving_side())))
    return kInfinity;
  return max(ahead.gap - pull_out_room(users, slot), easy);
}

float offset_kept(const World& world, int slot) {
  const RoadUsers& users = world.users;
  if (!is_passing(world, slot)) return users.commanded_offset[slot];
  return offset_at(
      world, slot,
      place_along(world, slot, users.place(slot), guide_distance(users, slot) + users.speed[slot]));
}

float curvature_for_passing(const World& world, int slot) {
  constexpr float kLeadTime = 1.4f, kShortestLead = 5;  // s, m
  const RoadUsers& users = world.users;
  const float lead = max(kLeadTime * users.speed[slot], kShortestLead);
  const Place place = place_along(world, slot, users.place(slot), lead);
  const Vector aim = world.map->pose(place, offset_at(world, slot, place)).point;
  const Vector seen = in_frame(users.direction(slot), aim - users.position(slot));
  return 2 * seen.y / dot(seen, seen);
}

}  // namespace lanewise
