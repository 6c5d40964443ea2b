// Finds conflicts by sliding a car along each pair of lanes, and settles who has the right of way.
#include <algorithm>

#include "map/car.hpp"
#include "map/map.hpp"

namespace lanewise {

namespace {

constexpr float kBodyMargin = 0.19f;  // m; cars in the narrowest lanes just pass each other
constexpr float kHalfStation = 0.5f;  // m
constexpr float kReach = 9;           // m between rear axles beyond which cars cannot touch
constexpr float kInLine = 12;         // m along one way within which a car is just the leader
constexpr float kJoined = 4;          // m; centre lines further apart than this have parted
constexpr float kSideBySide = 2.7f;   // m
constexpr float kForkLength = 7;  // m into a branch within which a car is in the way of the trunk
constexpr float kLongestTaper = 400;  // m

// The lanes that follow a lane or lead to it closely, each with the s of its start on that lane.
std::vector<Place> lanes_in_line(const Map& map, int index) {
  constexpr std::size_t kMost = 256;
  std::vector<Place> found{{index, 0}};
  const auto walk = [&](const auto& self, Place from, bool forwards) -> void {
    const Lane& lane = map.lane(from.lane);
    if ((forwards ? from.s + lane.length - map.lane(index).length : -from.s) > kInLine) return;
    for (int next : forwards ? lane.successors : lane.predecessors) {
      if (found.size() >= kMost) return;
      found.push_back({next, from.s + (forwards ? lane.length : -map.lane(next).length)});
      self(self, found.back(), forwards);
    }
  };
  walk(walk, {index, 0}, true);
  walk(walk, {index, 0}, false);
  return found;
}

// Moves a place along the lanes. Of several links it takes the one that keeps nearest to `towards`.
Place moved(const Map& map, Place place, float distance, Place towards) {
  constexpr int kMostHops = 16;
  place.s += distance;
  for (int hops = 0; hops < kMostHops; ++hops) {
    const Lane& lane = map.lane(place.lane);
    const bool forwards = place.s > lane.length;
    const std::vector<int>& linked = forwards ? lane.successors : lane.predecessors;
    if ((!forwards && place.s >= 0) || linked.empty()) break;
    const Lane& guide = map.lane(towards.lane);
    const std::vector<int>& shared = forwards ? guide.successors : guide.predecessors;
    const int next = std::ranges::min(linked, {}, [&](int each) {
      return each != towards.lane && std::ranges::count(shared, each) == 0;
    });
    place = {next, forwards ? place.s - lane.length : place.s + map.lane(next).length};
  }
  return place;
}

// Whether two places, moved in step, stay together until they are on one lane.
bool converge(const Map& map, Place a, Place b, float step) {
  for (float walked = 0; walked < kLongestTaper; walked += std::abs(step)) {
    if (a.lane == b.lane) return std::abs(a.s - b.s) < kReach;
    const Map::Pose own = map.pose(a);
    const Vector apart = in_frame(own.tangent, map.pose(b).point - own.point);
    // Lanes that run side by side for long are two lanes, wherever they come from.
    if (std::abs(apart.y) > (walked < kInLine ? kJoined : kSideBySide) ||
        std::abs(apart.x) > kReach || !map.within_lane({a, 0, {}}, kReach)) {
      break;
    }
    a = moved(map, a, step, b);
    b = moved(map, b, step, a);
  }
  return false;
}

}  // namespace

ConflictKind Map::kind_of(Place own, Place other) const {
  if (dot(station(own).tangent, station(other).tangent) < 0) return ConflictKind::kCrossing;
  if (converge(*this, own, other, -1)) return ConflictKind::kFork;
  return converge(*this, own, other, 1) ? ConflictKind::kJoin : ConflictKind::kCrossing;
}

// The higher priority goes first; then who goes straight; then who comes from the right.
bool Map::goes_first(Place own, Place other, ConflictKind kind) const {
  constexpr float kApproach = 20;     // m
  constexpr float kClearTurn = 0.5f;  // rad
  const int lead = lane(own.lane).priority - lane(other.lane).priority;
  if (lead != 0) return lead > 0;
  const auto tangent = [&](Place place, float distance) {
    return station(moved(*this, place, distance, place)).tangent;
  };
  const bool crosses = kind == ConflictKind::kCrossing;
  const auto turn = [&](Place place) {
    return norm(tangent(place, crosses ? kApproach / 2 : 0) - tangent(place, -kApproach));
  };
  const float straighter = turn(other) - turn(own);
  if (!crosses || std::abs(straighter) > kClearTurn) return straighter > 0;
  return cross(tangent(own, -kApproach), tangent(other, -kApproach)) < 0;
}

void Map::lay_footprints(int index) {
  constexpr float kHalfPiece = 0.55f, kPathMargin = 0.15f;  // m
  for (int at = lanes_[index].first_station; const Station& here : stations(index)) {
    const Sweep& sweep = sweeps_[at];
    const auto car = [&](int which) {
      const Pose pose = sweep.is_driven ? sweep.poses[which] : Pose{here.point, here.tangent};
      return kDefaultCar.box(pose.point, pose.tangent, kBodyMargin);
    };
    const auto [right, left] = swept_.empty() ? Range{} : swept_[at];
    const Box path{here.point + 0.5f * (right + left) * left_of(here.tangent), here.tangent,
                   kHalfPiece, 0.5f * (left - right) + kPathMargin};
    footprints_.push_back({{car(0), car(1)}, path, sweep.is_driven, lanes_[index].admits_heavy});
    ++at;
  }
}

// Finds the conflicts with this lane and with later ones, and gives each to both lanes.
void Map::find_conflicts(int index) {
  const std::vector<Place> in_line = lanes_in_line(*this, index);
  std::vector<Conflict> found;
  std::vector<float> closest;  // for each of them, the distance between the centre lines

  const auto do_cars_touch = [](const Footprint& own, const Footprint& its) {
    for (int k = 0; k <= int{own.is_driven}; ++k) {
      for (int n = 0; n <= int{its.is_driven}; ++n) {
        if (overlap(own.cars[k], its.cars[n])) return true;
      }
    }
    return false;
  };

  // Cars touch with their rear axles at the two stations. Swept paths touch at the stations
  // themselves, and so wherever the axles are that have a car's body there.
  const auto note = [&](const Station& here, const Station& there, int other, bool cars_touch) {
    const float before = cars_touch ? 0 : kDefaultCar.nose();
    const float after = cars_touch ? 0 : kDefaultCar.rear_overhang;
    const float s = here.s, other_s = there.s, ahead = other_s - s;
    auto known = std::ranges::find_if(found, [&](const Conflict& each) {
      return each.other_lane == other && s < each.to + kJoined &&
             other_s > each.other_from - kReach && other_s < each.other_to + kReach;
    });
    if (known == found.end()) {
      known = found.insert(known, {s, s, other, other_s, other_s, ahead, ahead, s, other_s});
      known->is_for_heavy = true;
      closest.push_back(kInfinity);
    }
    known->is_for_heavy &= !cars_touch;
    known->from = min(known->from, s - before);
    known->to = max(known->to, s + after);
    known->other_from = min(known->other_from, other_s - before);
    known->other_to = max(known->other_to, other_s + after);
    known->trail = min(known->trail, ahead - before - after);
    known->lead = max(known->lead, ahead + before + after);
    if (const float apart = norm(there.point - here.point);
        apart < closest[known - found.begin()]) {
      closest[known - found.begin()] = apart;
      known->s = s;
      known->other_s = other_s;
    }
  };

  for (int at = lanes_[index].first_station; const Station& here : stations(index)) {
    const int own = at++;
    if (here.flags & kBlocked) continue;

    const Vector reach{kReach, kReach};
    station_grid_.near(around(here.point, reach), [&](int candidate) {
      if (candidate <= own) return;
      const Station& there = stations_[candidate];
      const int other = lane_of_station_[candidate];
      const auto is_leader = [&](Place start) {
        return start.lane == other && std::abs(start.s + there.s - here.s) < kInLine;
      };
      if (is_leader(in_line.front()) || (there.flags & kBlocked)) return;
      const Footprint &mine = footprints_[own], &its = footprints_[candidate];
      const bool cars_touch = do_cars_touch(mine, its);
      const bool paths_touch =
          (mine.admits_heavy || its.admits_heavy) && overlap(mine.path, its.path);
      if (!(cars_touch || paths_touch) || are_separated({index, here.s}, {other, there.s}) ||
          std::ranges::any_of(in_line, is_leader)) {
        return;
      }
      if (cars_touch) note(here, there, other, true);
      if (paths_touch) note(here, there, other, false);
    });
  }

  for (Conflict& conflict : found) {
    for (float* low : {&conflict.from, &conflict.other_from, &conflict.trail}) *low -= kHalfStation;
    for (float* high : {&conflict.to, &conflict.other_to, &conflict.lead}) *high += kHalfStation;
    const Place own{index, conflict.s}, other{conflict.other_lane, conflict.other_s};
    conflict.kind = kind_of(own, other);
    const Pose at = pose(own), its = pose(other);
    const Vector apart = its.point - at.point;
    if (conflict.kind != ConflictKind::kCrossing) {
      // The lanes may hold only a piece of the fork or join. Cars keep their distance all through
      // it.
      const float level = conflict.other_s - conflict.s - dot(at.tangent, apart);
      conflict.trail = min(conflict.trail, level - kDefaultCar.length - 2 * kHalfStation);
      conflict.lead = max(conflict.lead, level + kDefaultCar.length + 2 * kHalfStation);
    } else if (const float sine = cross(at.tangent, its.tangent);
               std::abs(sine) > 0.5f && norm(apart) < 1) {
      // The lines cross between the stations.
      conflict.s += cross(apart, its.tangent) / sine;
      conflict.other_s += cross(apart, at.tangent) / sine;
    }
    if (conflict.kind == ConflictKind::kFork && max(conflict.from, conflict.other_from) < 0) {
      for (float* start : {&conflict.from, &conflict.other_from})
        *start = max(*start, -kHalfStation);
      for (float* end : {&conflict.to, &conflict.other_to}) *end = max(*end, kForkLength);
    }
    conflict.goes_first = goes_first(own, other, conflict.kind);
    lanes_[index].conflicts.push_back(conflict);
    lanes_[conflict.other_lane].conflicts.push_back(conflict.mirrored(index));
  }
  std::ranges::stable_sort(lanes_[index].conflicts, {}, &Conflict::from);
}

}  // namespace lanewise
