// How far each lane can be driven, how fast, and where traffic leaves the map.
#include <algorithm>

#include "map/car.hpp"
#include "map/guide.hpp"

namespace lanewise {

namespace {

constexpr float kOutlasts = 5;      // m by which a neighbour goes on past a dead end
constexpr float kWaitingRoom = 16;  // m before a dead end within which drivers come to rest
constexpr float kUsefulRoom = 100;  // m; a lane this long can be left in time

}  // namespace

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

// A lane without successors is a dead end if the road or a lane beside it goes on. Otherwise the
// map ends there, and traffic drives out of it.
void Map::mark_dead_end(int index) {
  if (!lanes_[index].successors.empty()) return;
  Station& last = mutable_stations(index).back();
  if (!edges_.touch(kDefaultCar.box(last.point, last.tangent))) last.room = 0;
  int between = lane_count();  // lanes between this one and the nearest that goes on
  for (int side : {kLeft, kRight}) {
    Place place = last.beside(side).place;
    for (int hops = 0; place && hops < between; ++hops, place = beside(place, side).place) {
      if (!ends_within(place, kOutlasts)) between = hops;
    }
  }
  // Where several lanes end together, the outer ones have to be left sooner.
  if (between < lane_count()) last.room = kChangingRoom * static_cast<float>(-between);
}

// Fills in `room` and the curve speeds from the lane's end back. Says whether its start changed.
bool Map::look_ahead(int index) {
  const Lane& own = lanes_[index];
  const auto summary = [&] {
    const Station& first = stations_[own.first_station];
    return std::array{first.room, first.curve_speed, cautious_speeds_[own.first_station]};
  };
  const std::array before = summary();
  float room = stations(index).back().room, speed = kInfinity, cautious = kInfinity;
  if (!own.successors.empty()) {
    room = 0;
    float fastest = 0;
    for (int successor : own.successors) {
      const int first = lanes_[successor].first_station;
      room = max(room, stations_[first].room);
      if (stations_[first].flags & kBlocked) continue;
      fastest = max(fastest, stations_[first].curve_speed);
      cautious = min(cautious, cautious_speeds_[first]);
    }
    if (fastest > 0) speed = fastest;
  }
  float s = own.length;
  for (int at = own.first_station + own.station_count - 1; at >= own.first_station; --at) {
    Station& here = stations_[at];
    const float step = max(s - here.s, 0.0f);
    // Steering for a bend begins when the guide point gets there.
    const float braking = own.length - here.s < kGuideDistance ? 0 : step;
    room = here.flags & kBlocked ? 0 : room + step;
    speed = min(speed_before(speed, braking), here.curve_speed);
    cautious = min(speed_before(cautious, braking), speed);
    here.room = room;
    here.curve_speed = speed;
    cautious_speeds_[at] = cautious;
    s = here.s;
  }
  return !std::ranges::equal(summary(), before,
                             [](float now, float was) { return now >= was - 0.01f; });
}

void Map::choose_ways_on(int index) {
  std::vector<int>& ways = lanes_[index].ways_on;
  const float wanted = min(stations(index).back().room, kUsefulRoom);
  for (int successor : lanes_[index].successors) {
    if (stations(successor).front().room >= wanted) ways.push_back(successor);
  }
  const auto is_wide = [&](int way) { return lane(way).is_wide_turn; };
  if (!std::ranges::all_of(ways, is_wide)) std::erase_if(ways, is_wide);
}

// Whether a driver who waits around `place` can change into a lane that goes further.
bool Map::has_way_out(Place place) const {
  constexpr float kPlay = 2;  // m
  const auto is_clear = [&](Place at) {
    return has_changing_room({at.lane, at.s - kPlay}) && has_changing_room({at.lane, at.s + kPlay});
  };
  for (int side : {kLeft, kRight}) {
    Place next = place;
    for (int hops = 0; hops < lane_count() && next && is_clear(next); ++hops) {
      if (room(next) > max(room(place), 0.0f) + kOutlasts) return true;
      if (!stays_open(next, side, kChangingRoom + kPlay)) break;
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
    if (here.room == kInfinity ? ends_within(place, kDefaultCar.nose() + kRimMargin)
                               : here.room < kWaitingRoom && !has_way_out(place)) {
      here.flags |= kExit;
    }
  }
}

}  // namespace lanewise
