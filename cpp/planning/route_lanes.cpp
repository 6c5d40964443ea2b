#include "planning/route_lanes.hpp"

#include "driving/idm.hpp"
#include "driving/lane_needs.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kWaitingRoom = 7;  // m left before a lane's end, to pull out in
constexpr float kStopping = 1;     // m/s; a goal that allows less means a stop

// The side on which the route goes on, or 0 if it stays in this lane for now.
int side_of_route(const World& world, Place place) {
  const Map& map = *world.map;
  if (const Goal* goal = world.goal_of(world.ego); goal && goal->distance(place) < kInfinity) {
    const int side = clamp(goal->lane_changes(place.lane), kRight, kLeft);
    if (side != 0 && goal->last_chance(place) > 0) return map.shifted(place, side).place ? side : 0;
    if (side == 0) return 0;
  }
  return map.room(place) > kSightRange ? 0 : side_that_goes_on(map, place);
}

float way_to_stop_in(const Goal& goal, Place place) {
  constexpr float kInside = 3;  // m
  if (goal.top_speed() >= kStopping || !goal.has_section_on(place.lane)) return kInfinity;
  for (const auto [lane, from, to] : goal.sections()) {
    if (lane == place.lane && place.s <= to) return from + min(kInside, (to - from) / 2) - place.s;
  }
  return kInfinity;
}

}  // namespace

AdjacentPlace lane_of_route(const World& world, Place place) {
  constexpr float kBehind = 2;  // m over which the two have to be side by side already
  AdjacentPlace found{place, 0};
  for (int changes = 0; changes < kMostLanesAside; ++changes) {
    const int side = side_of_route(world, found.place);
    // In a tight bend, only a lane's own line keeps a vehicle on the road.
    if (side == 0 || (world.map->station(place).flags & kTight)) break;
    const AdjacentPlace next = world.map->beside(found.place, side);
    const Place behind = place_along(world, world.ego, next.place, -kBehind);
    const Map& map = *world.map;
    if (!(map.station(next.place).flags & map.station(behind).flags & open_towards(-side))) break;
    found = {next.place, found.offset + next.offset};
  }
  return found;
}

int changes_to_route(const World& world, Place place) {
  const Goal* goal = world.goal_of(world.ego);
  return goal ? std::abs(goal->lane_changes(place.lane)) : 0;
}

float way_before_end(const World& world, float room, int changes) {
  const float later_changes = static_cast<float>(max(changes - 1, 0));
  return room - world.users.nose[world.ego] - kWaitingRoom - kChangingRoom * later_changes;
}

float way_in_lane(const World& world, Place place, int changes) {
  float room = world.map->room(place);
  const Goal* goal = world.goal_of(world.ego);
  if (!goal) return way_before_end(world, room, 0);
  if (changes > 0) {
    room = min(room, goal->last_chance(place));
  } else if (goal->distance(place) < room) {
    room += kWaitingRoom - kLastGap;  // with its goal before the end, it need not pull out
  }
  return min(way_before_end(world, room, changes), way_to_stop_in(*goal, place));
}

float speed_for_goal(const World& world, Place place) {
  constexpr float kBraking = 1.5f, kShare = 0.9f;  // m/s^2, and of the speed allowed
  const Goal* goal = world.goal_of(world.ego);
  if (!goal || goal->top_speed() < kStopping) return kInfinity;
  return std::sqrt(square(kShare * goal->top_speed()) + 2 * kBraking * goal->distance(place));
}

}  // namespace lanewise
