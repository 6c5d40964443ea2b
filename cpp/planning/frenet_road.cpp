#include "planning/frenet_road.hpp"

#include <algorithm>

#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr int kMostLanesAside = 8;
constexpr float kLongest = 1200;   // m
constexpr float kEasyBraking = 2;  // m/s^2, for bends, lower limits and the goal
constexpr float kEndBraking = 3;   // m/s^2, for the end of a lane
constexpr float kWaitingRoom = 7;  // m left before a lane's end, to pull out in

// The side on which the route goes on, or 0 if it stays in this lane for now.
int side_of_route(const World& world, Place place) {
  const Map& map = *world.map;
  if (const Goal* goal = world.goal_of(world.ego); goal && goal->distance(place) < kInfinity) {
    const int side = clamp(goal->lane_changes(place.lane), kRight, kLeft);
    return map.shifted(place, side).place ? side : 0;
  }
  if (map.room(place) > kSightRange) return 0;
  for (int side : {kLeft, kRight}) {
    const Place beside = map.shifted(place, side).place;
    if (beside && map.room(beside) > map.room(place) + kChangingRoom) return side;
  }
  return 0;
}

// The lane abreast of `place` in which the route goes on.
AdjacentPlace lane_of_route(const World& world, Place place) {
  AdjacentPlace found{place, 0};
  for (int changes = 0; changes < kMostLanesAside; ++changes) {
    const int side = side_of_route(world, found.place);
    if (side == 0) break;
    const AdjacentPlace next = world.map->beside(found.place, side);
    found = {next.place, found.offset + next.offset};
  }
  return found;
}

// The most from which a vehicle can arrive as slowly as the goal asks.
float speed_for_goal(const Goal& goal, Place place) {
  constexpr float kWalkingPace = 1;  // m/s; a goal that allows less means a stop
  const float arrival = goal.top_speed() < kWalkingPace ? 0 : 0.9f * goal.top_speed();
  return std::sqrt(square(arrival) + 2 * kEasyBraking * goal.distance(place));
}

Strip strip_at(const World& world, AdjacentPlace lane, float desired_speed) {
  const Map& map = *world.map;
  const Place place = lane.place;
  const float wished = desired_speed < kInfinity ? desired_speed : map.lane(place.lane).speed_limit;
  Strip strip{place, lane.offset, min(wished, map.station(place).curve_speed), 0, map.room(place)};
  if (const Goal* goal = world.goal_of(world.ego)) {
    strip.changes_needed = std::abs(goal->lane_changes(place.lane));
    // Another lane is of use only up to the goal.
    const float distance = goal->distance(place);
    if (strip.changes_needed > 0 && distance > 0)
      strip.room = min(strip.room, distance + kDefaultCar.length);
    const float for_goal = speed_for_goal(*goal, place);
    strip.speed = min(strip.speed, for_goal);
    strip.is_last_stop = for_goal == 0;
  }
  return strip;
}

}  // namespace

// The reference line starts in the lane that the route needs. Where the route changes lanes further
// on, the line keeps its course, and runs parallel to the new lane from there.
FrenetRoad::FrenetRoad(const World& world, float desired_speed, float duration) {
  const Map& map = *world.map;
  const int ego = world.ego;
  Place place = lane_of_route(world, world.users.place(ego)).place;
  for (float behind = kStart; behind > 0; --behind) {
    add_slice(world, place_along(world, ego, place, -behind), 0, desired_speed);
  }

  float offset = 0;  // of the line, from the centre of the lane at `place`
  float fastest = world.users.speed[ego];
  const auto reach = [&] { return fastest * (duration + fastest / (2 * kEndBraking)); };
  do {
    add_slice(world, place, offset, desired_speed);
    for (const Strip& strip : strips(length())) fastest = max(fastest, min(strip.speed, kTopSpeed));
    const float stretch = max(1 - map.station(place).curvature * offset, 0.25f);
    const AdjacentPlace next = lane_of_route(world, place_along(world, ego, place, 1 / stretch));
    place = next.place;
    offset -= next.offset;
  } while (length() < min(2 * kStart + reach(), kLongest));

  for (std::size_t k = 1; k + 1 < slices_.size(); ++k) {
    slices_[k].line.curvature = cross(slices_[k - 1].line.tangent, slices_[k + 1].line.tangent) / 2;
  }
  slow_for_what_comes(world.users.nose[ego]);
}

void FrenetRoad::add_slice(const World& world, Place place, float offset, float desired_speed) {
  const Map& map = *world.map;
  const int first = static_cast<int>(strips_.size());
  // Adds the lanes on one side, outwards, and returns the offset of the road's edge there.
  const auto add_lanes = [&](int side) {
    AdjacentPlace lane{place, -offset};
    for (int count = 0; count < kMostLanesAside; ++count) {
      const bool is_open = map.station(lane.place).flags & open_towards(side);
      const AdjacentPlace next = map.beside(lane.place, side);
      if (!next.place) break;
      lane = {next.place, lane.offset + next.offset};
      if (!is_open) break;  // a taper is road, but no lane
      strips_.push_back(strip_at(world, lane, desired_speed));
    }
    return lane.offset + static_cast<float>(side) * map.station(lane.place).half_width;
  };
  const float right_edge = add_lanes(kRight);
  std::reverse(strips_.begin() + first, strips_.end());
  strips_.push_back(strip_at(world, {place, -offset}, desired_speed));
  const float left_edge = add_lanes(kLeft);

  const auto [point, tangent] = map.pose(place, offset);
  Station line;
  line.point = point;
  line.tangent = tangent;
  line.flags = map.station(place).flags;
  slices_.push_back({line, place, map.distance_to_conflict(place, 1, false) == 0, right_edge,
                     left_edge, first, static_cast<int>(strips_.size()) - first});
}

// Works backwards, so that each lane's speed allows for everything ahead in it.
void FrenetRoad::slow_for_what_comes(float nose) {
  constexpr float kSameLane = 1.2f;  // m by which a centre may move from one slice to the next
  for (float s = length() - 1; s >= 0; --s) {
    Slice& here = slices_[static_cast<int>(s)];
    const Slice& after = slice(s + 1);
    here.to_junction = after.is_junction && !here.is_junction ? 0 : after.to_junction + 1;
    for (Strip& strip : std::span(strips_).subspan(here.first_strip, here.strip_count)) {
      const Strip& next = nearest_strip(s + 1, strip.center);
      const bool goes_on = std::abs(next.center - strip.center) < kSameLane;
      strip.room = min(strip.room, goes_on ? next.room + 1 : 0);
      strip.speed = min(strip.speed, std::sqrt(square(next.speed) + 2 * kEasyBraking));
    }
  }
  for (Strip& strip : strips_) {
    const float later_changes = static_cast<float>(max(strip.changes_needed - 1, 0));
    const float way = strip.room - nose - kWaitingRoom - kChangingRoom * later_changes;
    strip.speed = min(strip.speed, std::sqrt(2 * kEndBraking * max(way, 0.0f)));
  }
}

NearStation FrenetRoad::project_from(float guess, Vector point) const {
  constexpr int kMostStrides = 12;
  constexpr float kLongestStride = 10;  // m
  float s = std::round(clamp(guess, 0.0f, length()));
  NearStation found = project_onto(slice(s).line, point);
  for (int strides = 0; strides < kMostStrides && !found.is_close(); ++strides) {
    s = std::round(clamp(s + clamp(found.along, -kLongestStride, kLongestStride), 0.0f, length()));
    found = project_onto(slice(s).line, point);
  }
  found.along += s;
  return found;
}

NearStation FrenetRoad::project(Vector point) const {
  constexpr float kStride = 8;  // m
  float nearest = 0, least = kInfinity;
  for (float s = 0; s <= length(); s += kStride) {
    const Vector apart = slice(s).line.point - point;
    if (dot(apart, apart) >= least) continue;
    least = dot(apart, apart);
    nearest = s;
  }
  return project_from(nearest, point);
}

}  // namespace lanewise
