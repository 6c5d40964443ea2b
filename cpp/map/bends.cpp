// How fast each station can be passed, where a car really is in a tight bend, and whether it fits.
#include <algorithm>

#include "map/car.hpp"
#include "map/guide.hpp"
#include "runtime/interruption.hpp"

namespace lanewise {

namespace {

constexpr float kCurveAcceleration = 2.5f;  // m/s^2 sideways that drivers accept in a bend
constexpr float kSwerveSpeed = 0.6f;  // m/s sideways with which they take a wobble in the line
constexpr float kWobble = 6;          // m to either side within which a bend may be a wobble
constexpr float kTightSpeed = 9;      // m/s; a bend that allows less is steered by the guide
constexpr float kLeadIn = 4, kLeadOut = 6;  // m before and after it
constexpr float kRunUp =
    kGuideDistance + kLeadOut;          // m before a lane that shape the way through it
constexpr float kLongestRunUp = 20;     // m; the same where a hairpin leads up to it
constexpr float kSteeringPlay = 0.08f;  // m by which drivers may miss their line
constexpr float kStride = 0.25f;        // m

float bend_speed(float curvature) { return std::sqrt(kCurveAcceleration / std::abs(curvature)); }

// Surveyed centre lines wobble. Drivers do not slow for that, since they need not follow it.
float speed_at(const Map& map, Place place) {
  const Station &here = map.station(place), &before = map.station({place.lane, place.s - kWobble}),
                &after = map.station({place.lane, place.s + kWobble});
  const float move = max(norm(here.tangent - before.tangent), norm(after.tangent - here.tangent));
  const float overall = norm(after.tangent - before.tangent) / (after.s - before.s);
  return max(bend_speed(here.curvature), min(bend_speed(overall), kSwerveSpeed / move));
}

// The same for a join, at which the lanes may be out of line.
float speed_at_join(const Station& end, const Station& start) {
  const float step = std::abs(cross(end.tangent, start.point - end.point));
  const float move = norm(start.tangent - end.tangent) + step / kGuideDistance;
  return max(bend_speed(move / kGuideDistance), kSwerveSpeed / move);
}

// Some lanes one after another, with s counted from the start of the last.
class FrenetPath {
 public:
  explicit FrenetPath(int lane) : starts_{{lane, 0}} {}

  FrenetPath after(const Map& map, int before) const {
    FrenetPath longer = *this;
    longer.starts_.push_back({before, start() - map.lane(before).length});
    return longer;
  }

  FrenetPath followed_by(const Map& map, int next) const {
    FrenetPath longer(next);
    for (const Place each : starts_) longer = longer.after(map, each.lane);
    return longer;
  }

  int first() const { return starts_.back().lane; }
  int last() const { return starts_.front().lane; }
  int before_last() const { return starts_.size() > 1 ? starts_[1].lane : kNone; }
  float start() const { return starts_.back().s; }

  Place at(float s) const {
    const auto on =
        std::find_if(starts_.begin(), starts_.end() - 1, [&](Place first) { return first.s <= s; });
    return {on->lane, s - on->s};
  }

 private:
  std::vector<Place> starts_;
};

// A car swings wide of a hairpin, so its way cannot be taken up in the middle of one.
float run_up(const Map& map, const FrenetPath& path) {
  constexpr float kHairpin = 0.18f;  // 1/m
  for (float s = max(path.start(), -kRunUp); s < 0; ++s) {
    if (std::abs(map.station(path.at(s)).curvature) > kHairpin) return kLongestRunUp;
  }
  return kRunUp;
}

// Drives a car along a path through its last lane, until its guide point is at the end, and calls
// visit(s, place, pose, curvature) wherever it steers by that point.
template <class Visit>
void drive_through(const Map& map, const FrenetPath& path, Visit visit) {
  const int lane = path.last();
  const float tightest = 1 / kDefaultCar.wheelbase, length = map.lane(lane).length;
  const float end = length - (map.lane(lane).successors.empty() ? 0 : kGuideDistance);
  float s = max(path.start(), -run_up(map, path));
  Map::Pose car = map.pose(path.at(s));
  for (int strides = static_cast<int>(2 * (length - s) / kStride); strides >= 0 && s <= end;
       --strides) {
    const Place place = path.at(s);
    if (!(map.station(place).flags & kTight)) {
      car = map.pose(path.at(s += 1));
      continue;
    }
    const float curvature =
        clamp(guided_curvature(map, car.point, car.tangent, path.at(s + kGuideDistance)), -tightest,
              tightest);
    if (s >= -kGuideDistance) visit(s, place, car, curvature);
    const Vector turn = direction_of(0.5f * kStride * curvature);
    const auto turned = [&](Vector from) { return turn.x * from + turn.y * left_of(from); };
    car = {car.point + kStride * turned(car.tangent), turned(turned(car.tangent))};
    // The projection can get caught at a kink while the car drives on.
    const float progress = map.project_from(place, car.point).place.s - place.s;
    s += progress > kStride / 10 ? progress : kStride;
  }
}

// All the ways by which a car can come to the start of `path`, over the run-up.
std::vector<FrenetPath> ways_in(const Map& map, const FrenetPath& path) {
  constexpr int kMostLanes = 64;
  std::vector<FrenetPath> found, pending{path};
  for (int lanes_left = kMostLanes; !pending.empty();) {
    const FrenetPath way = pending.back();
    pending.pop_back();
    const std::size_t known = pending.size();
    if (-way.start() < run_up(map, way) && lanes_left-- > 0) {
      for (int before : map.lane(way.first()).predecessors) {
        if (!(map.stations(before).back().flags & kBlocked))
          pending.push_back(way.after(map, before));
      }
    }
    if (pending.size() == known) found.push_back(way);
  }
  std::ranges::reverse(found);
  return found;
}

bool has_tight_bend(const Map& map, int lane) {
  return std::ranges::any_of(map.stations(lane),
                             [](const Station& each) { return each.flags & kTight; });
}

}  // namespace

void Map::mark_tight(Place place, float behind, float ahead, int lanes_left) {
  const Lane& own = lane(place.lane);
  for (Station& here :
       mutable_stations(place.lane)
           .subspan(number_of({place.lane, place.s - behind}) - own.first_station)) {
    if (here.s > place.s + ahead) break;
    here.flags |= kTight;
  }
  if (lanes_left <= 0) return;
  for (int next : own.successors) {
    if (ahead > 0 && place.s + ahead > own.length)
      mark_tight({next, 0}, 0, place.s + ahead - own.length,
                 lanes_left - static_cast<int>(own.successors.size()));
  }
  for (int before : own.predecessors) {
    if (behind > place.s)
      mark_tight({before, lane(before).length}, behind - place.s, 0,
                 lanes_left - static_cast<int>(own.predecessors.size()));
  }
}

void Map::rate_bends(int index) {
  for (Station& here : mutable_stations(index)) {
    here.curve_speed = speed_at(*this, {index, here.s});
    if (here.s == 0) {
      for (int before : lane(index).predecessors) {
        if (stations(before).back().flags & kBlocked) continue;
        here.curve_speed = min(here.curve_speed, speed_at_join(stations(before).back(), here));
      }
    }
    if (here.curve_speed < kTightSpeed && !(here.flags & kBlocked)) {
      mark_tight({index, here.s}, kLeadIn, kLeadOut);
      has_tight_bends_ = true;
    }
  }
}

bool Map::is_off_road(Place place, const Pose& pose) const {
  return edges_.touch(kDefaultCar.box(pose.point, pose.tangent, kSteeringPlay)) &&
         !ends_within(place, kDefaultCar.nose() + kRimMargin) &&
         !ends_within(place, -kDefaultCar.rear_overhang - kRimMargin);
}

// From any predecessor, and on into the first metres of any successor.
bool Map::fits_through(int index) const {
  bool fits = true;
  const auto check_until = [&](float end) {
    return [&, end](float s, Place place, const Pose& pose, float) {
      fits = fits && (s > end || !is_off_road(place, pose));
    };
  };
  for (const FrenetPath& way : ways_in(*this, FrenetPath(index)))
    drive_through(*this, way, check_until(kInfinity));
  for (int next : lane(index).successors) {
    if (!fits || lane(index).successors.size() > 1) break;
    for (const FrenetPath& way : ways_in(*this, FrenetPath(next).after(*this, index)))
      drive_through(*this, way, check_until(kGuideDistance));
  }
  return fits;
}

// The least that keeps a car on the road, as by taking a turn wide.
void Map::choose_guide_offset(int index) {
  if (!has_tight_bend(*this, index)) return;
  for (float offset :
       {0.0f, 0.1f, -0.1f, 0.2f, -0.2f, 0.35f, -0.35f, 0.5f, -0.5f, 0.7f, -0.7f, 0.0f}) {
    lanes_[index].guide_offset = offset;
    if (fits_through(index)) return;
  }
}

// Whether a car here reaches a part of its lane that is too narrow for it, as in a taper.
bool Map::is_narrow_near(Place place) const {
  const auto is_narrow = [&](Place at) {
    return (station(at).flags & kBlocked) || 2 * station(at).half_width < kDefaultCar.width;
  };
  const Lane& own = lane(place.lane);
  const float front = place.s + kDefaultCar.nose() + 1, rear = place.s - 2;
  const auto is_narrow_after = [&](int next) { return is_narrow({next, front - own.length}); };
  return is_narrow({place.lane, rear}) || is_narrow({place.lane, front}) ||
         (front > own.length && std::ranges::all_of(own.successors, is_narrow_after));
}

void Map::widen_road(const Widen& widen) {
  constexpr float kClearance = 0.35f;  // m
  constexpr float kFarthestMiss = 3;   // m from the centre line, past which a car has lost its way
  std::vector<MapPoint> corners;
  for (int index = 0; index < lane_count(); ++index) {
    allow_interruption();
    bool is_widened = false;
    const auto make_room = [&](Place place, const Pose& car) {
      if (!is_off_road(place, car) || is_narrow_near(place) ||
          std::abs(project_from(place, car.point).offset) > kFarthestMiss) {
        return;
      }
      const Box box = kDefaultCar.box(car.point, car.tangent, kClearance);
      const Vector along = box.half_length * box.direction,
                   across = box.half_width * left_of(box.direction);
      for (Vector corner : {along + across, across - along})
        corners.push_back(to_map(box.center + corner));
      for (Vector corner : {along + across, across - along})
        corners.push_back(to_map(box.center - corner));
      is_widened = true;
    };
    for (const Station& here : stations(index)) {
      if (!(here.flags & kTight)) make_room({index, here.s}, {here.point, here.tangent});
    }
    if (has_tight_bend(*this, index)) {
      for (const FrenetPath& way : ways_in(*this, FrenetPath(index))) {
        drive_through(*this, way,
                      [&](float, Place place, const Pose& car, float) { make_room(place, car); });
      }
    }
    if (is_widened) widened_lanes_.push_back(index);
  }
  if (!corners.empty()) edges_ = edges_of(widen(corners));
}

void Map::mark_blocked_stations(int index) {
  for (Station& here : mutable_stations(index)) {
    if (!(here.flags & kTight) && is_off_road({index, here.s}, {here.point, here.tangent})) {
      here.flags |= kBlocked;
    }
  }
  if (!has_tight_bend(*this, index)) return;
  for (const FrenetPath& way : ways_in(*this, FrenetPath(index))) {
    const int before = way.before_last();
    // What happens around a join is put down to the lane that only this way takes.
    const bool joins = before != kNone && lane(before).successors.size() == 1;
    const float own_from = lane(index).predecessors.size() > 1 ? kGuideDistance : 0;
    drive_through(*this, way, [&](float s, Place place, const Pose& car, float curvature) {
      const int at = number_of(place);
      if (const float along = place.s - stations_[at].s; std::abs(along) <= kStride) {
        sweeps_[at].include(stations_[at], {car.point - along * car.tangent, car.tangent});
      }
      const Place blamed =
          joins && s < own_from ? Place{before, lane(before).length + s} : Place{index, s};
      Station& there = stations_[number_of(blamed)];
      there.curve_speed = min(there.curve_speed, bend_speed(curvature));
      if (is_off_road(place, car)) there.flags |= kBlocked;
    });
  }
}

// A branch that is tighter than a car can turn takes it across the lanes beyond.
void Map::mark_wide_turn(int index) {
  constexpr float kWide = 2;         // m from the centre line
  constexpr float kTurnLength = 40;  // m from the fork
  constexpr int kMostLanes = 10;
  const std::vector<int>& forks = lane(index).predecessors;
  if (forks.size() != 1 || lane(forks[0]).successors.size() < 2) return;
  FrenetPath turn = FrenetPath(index).after(*this, forks[0]);
  float start = 0;  // m from the fork to the turn's last lane
  for (int lanes = 0; lanes < kMostLanes && start < kTurnLength; ++lanes) {
    const Lane& last = lane(turn.last());
    if (has_tight_bend(*this, turn.last())) {
      drive_through(*this, turn, [&](float s, Place place, const Pose& car, float) {
        lanes_[index].is_wide_turn |=
            start + s < kTurnLength && std::abs(project_from(place, car.point).offset) > kWide;
      });
    }
    if (last.successors.empty()) return;
    start += last.length;
    turn = turn.followed_by(*this, last.successors.front());
  }
}

void Map::Sweep::include(const Station& station, const Pose& pose) {
  const auto swing = [&](const Pose& each) {
    return cross(station.tangent, each.point + kDefaultCar.nose() * each.tangent - station.point);
  };
  if (!is_driven || swing(pose) < swing(poses[0])) poses[0] = pose;
  if (!is_driven || swing(pose) > swing(poses[1])) poses[1] = pose;
  is_driven = true;
}

}  // namespace lanewise
