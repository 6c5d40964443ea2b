// How far each lane can be driven, how fast, and where traffic leaves the map.
#include <algorithm>

#include "map/car.hpp"
#include "map/map.hpp"

namespace lanewise {

namespace {

constexpr float kCurveAcceleration = 2.5f;  // m/s^2 sideways that drivers accept in a bend
constexpr float kCurveBraking = 1.5f;       // m/s^2 with which they slow down for it
constexpr float kKinkLength = 3;            // m within which a kink at a join has to be taken

constexpr float kOutlasts = 5;         // m by which a neighbour goes on past a dead end
constexpr float kEndMargin = 2;        // m; a map's rim need not be square to its lanes
constexpr float kWaitingRoom = 16;     // m before a dead end within which drivers come to rest
constexpr float kUsefulRoom = 100;     // m; a lane this long can be left in time
constexpr float kSteeringPlay = 0.1f;  // m by which drivers may miss the centre line

}  // namespace

// Whether the lanes run out within `distance` metres ahead, or behind if it is negative.
bool Map::ends_within(Place place, float distance, int lanes_left) const {
  const Lane& own = lane(place.lane);
  const float s = place.s + distance;
  if ((s >= 0 && s <= own.length) || lanes_left <= 0) return false;
  const std::vector<int>& linked = distance > 0 ? own.successors : own.predecessors;
  return std::ranges::all_of(linked, [&](int next) {
    const float there = distance > 0 ? place.s - own.length : place.s + lane(next).length;
    return ends_within({next, there}, distance, lanes_left - static_cast<int>(linked.size()));
  });
}

void Map::mark_blocked_stations(int index) {
  for (Station& here : mutable_stations(index)) {
    const Place place{index, here.s};
    if (2 * here.half_width < kNarrowestLane ||
        (edges_.touch(kCar.box(here.point, here.tangent, kSteeringPlay)) &&
         !ends_within(place, kCar.nose() + kEndMargin) &&
         !ends_within(place, -kCar.rear_overhang - kEndMargin))) {
      here.flags |= kBlocked;
    }
  }
}

// A lane without successors is a dead end if a lane beside it goes on. Otherwise the map ends
// there, and traffic drives out of it.
void Map::mark_dead_end(int index) {
  if (!lanes_[index].successors.empty()) return;
  Station& last = mutable_stations(index).back();
  for (int side : {kLeft, kRight}) {
    Place place = last.beside(side).place;
    for (int hops = 0; place && hops < lane_count(); ++hops, place = beside(place, side).place) {
      if (!ends_within(place, kOutlasts)) last.room = 0;
    }
  }
}

// Fills in `room` and `curve_speed` from the lane's end back. Says whether its start changed.
bool Map::look_ahead(int index) {
  const std::span<Station> all = mutable_stations(index);
  const Station before = all.front();
  float room = all.back().room, speed = kInfinity;
  if (!lanes_[index].successors.empty()) {
    room = 0;
    for (int successor : lanes_[index].successors) {
      const Station& next = stations(successor).front();
      room = max(room, next.room);
      if (next.flags & kBlocked) continue;
      const float kink = norm(next.tangent - all.back().tangent) / kKinkLength;
      speed = min(min(speed, next.curve_speed), std::sqrt(kCurveAcceleration / kink));
    }
  }
  float s = all.back().s;
  for (auto here = all.rbegin(); here != all.rend(); s = here->s, ++here) {
    room = here->flags & kBlocked ? 0 : room + (s - here->s);
    speed = std::sqrt(min(square(speed) + 2 * kCurveBraking * (s - here->s),
                          kCurveAcceleration / std::abs(here->curvature)));
    here->room = room;
    here->curve_speed = speed;
  }
  return all.front().room < before.room || all.front().curve_speed < before.curve_speed - 0.01f;
}

void Map::choose_ways_on(int index) {
  const float wanted = min(stations(index).back().room, kUsefulRoom);
  for (int successor : lanes_[index].successors) {
    if (stations(successor).front().room >= wanted) lanes_[index].ways_on.push_back(successor);
  }
}

// Whether a driver who waits at `place` can change into a lane that goes further.
bool Map::has_way_out(Place place) const {
  for (int side : {kLeft, kRight}) {
    Place next = place;
    for (int hops = 0; hops < lane_count() && next && has_changing_room(next); ++hops) {
      if (room(next) > max(room(place), 0.0f) + kOutlasts) return true;
      next = shifted(next, side).place;
    }
  }
  return false;
}

void Map::mark_endings(int index) {
  for (Station& here : mutable_stations(index)) {
    const Place place{index, here.s};
    float nearest_ending = here.room;
    for (int side : {kLeft, kRight}) {
      if (const Place next = here.beside(side).place)
        nearest_ending = min(nearest_ending, room(next));
    }
    if (nearest_ending < kSightRange) here.flags |= kNearEnding;
    if (here.room == kInfinity ? ends_within(place, kCar.nose() + kEndMargin)
                               : here.room < kWaitingRoom && !has_way_out(place)) {
      here.flags |= kExit;
    }
  }
}

}  // namespace lanewise
