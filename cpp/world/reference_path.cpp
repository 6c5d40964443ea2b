#include "world/reference_path.hpp"

#include <algorithm>
#include <list>

namespace lanewise {

namespace {

constexpr int kMostHops = 64;       // lanes side by side, or within one metre
constexpr float kRounding = 1e-2f;  // m

int side_of(int shift) { return shift > 0 ? kLeft : kRight; }

bool may_cross(const Station& station, int side) {
  return (station.flags & open_towards(side)) && !(station.flags & solid_towards(side));
}

// A place that moves along a vehicle's route, and notes the lanes that it passes.
class RouteWalk {
 public:
  RouteWalk(const World& world, int slot)
      : world_(world),
        map_(*world.map),
        slot_(slot),
        goal_(world.goal_of(slot)),
        place_(world.users.place(slot)),
        lanes_{place_.lane} {}

  Place place() const { return place_; }
  const std::vector<int>& lanes() const { return lanes_; }
  bool is_in_goals_lane() const { return has_way(place_) && goal_->has_section_on(place_.lane); }
  bool has_way(Place from) const { return goal_ && goal_->distance(from) < kInfinity; }
  int next_lane() const { return world_.successor(slot_, place_.lane); }
  float rest_of_lane() const { return map_.lane(place_.lane).length - place_.s; }

  // 0 unless a lane change is due and possible here.
  int side_to_change_to() const {
    if (has_arrived_ || !has_way(place_) || goal_->lane_changes(place_.lane) == 0) return 0;
    const int side = side_of(goal_->lane_changes(place_.lane));
    const Station& here = map_.station(place_);
    const Place there = map_.shifted(place_, side).place;
    if (!there || !has_way(there)) return 0;
    // A lane that is opening may be wide enough here, and yet be blocked a little further on.
    const float needed = min(min(map_.room(place_), goal_->distance(there)), kChangingRoom);
    if (map_.room(there) < needed) return 0;
    return may_cross(here, side) || has_to_cross_solid_line(side) ? side : 0;
  }

  // Makes the lane changes that are due and possible here. Returns them, negative if to the right.
  int change_lanes() {
    int shift = 0;
    while (std::abs(shift) < kMostHops) {
      const int side = side_to_change_to();
      if (side == 0 || side * shift < 0) break;
      enter(map_.beside(place_, side).place);
      shift += side;
    }
    return shift;
  }

  // Moves on within the lane, but not past its end.
  void advance_in_lane(float metres) {
    place_.s = min(place_.s + metres, map_.lane(place_.lane).length);
  }

  void enter_next_lane() { enter({next_lane(), -rest_of_lane()}); }

  // False if the lanes end before that. The last one then runs straight on.
  bool advance(float metres) {
    place_.s += metres;
    for (int hops = 0; hops < kMostHops && rest_of_lane() < 0 && next_lane() != kNone; ++hops)
      enter_next_lane();
    return rest_of_lane() > -kRounding;
  }

 private:
  void enter(Place place) {
    has_arrived_ |= is_in_goals_lane();
    place_ = place;
    lanes_.push_back(place.lane);
  }

  bool has_to_cross_solid_line(int side) const {
    const auto is_lawful = [&](const Station& at) {
      return at.s > place_.s && may_cross(at, side);
    };
    if (std::ranges::any_of(map_.stations(place_.lane), is_lawful)) return false;
    const float last_chance = goal_->last_chance(place_);
    const bool is_planned = last_chance > 1 && last_chance < rest_of_lane() + 1;
    return is_planned || goal_->successor(place_.lane) == kNone;
  }

  const World& world_;
  const Map& map_;
  int slot_;
  const Goal* goal_;
  Place place_;
  std::vector<int> lanes_;
  bool has_arrived_ = false;
};

// Metres over which the path comes onto the walk's lane, from the one on its `side`.
float change_length(const Map& map, RouteWalk walk, int side) {
  constexpr float kDuration = 4, kShortest = 8;  // s at the speed limit, m
  const float wanted = min(kDuration * map.lane(walk.place().lane).speed_limit, kSightRange);
  float length = 0;
  while (length < wanted && walk.advance(1)) {
    const Place old = map.shifted(walk.place(), side).place;
    if (!old || !may_cross(map.station(old), -side)) break;
    ++length;
  }
  return max(length, kShortest);
}

// A lane change under way. The path is a mean of the old lane's centre line and the new one's.
struct Change {
  RouteWalk old;
  float length, done = 0;  // m

  // The new lane's weight, which is the quintic of least jerk, and its rise for each metre.
  std::pair<float, float> weight() const {
    const float t = min(done / length, 1.0f);
    return {t * t * t * (10 - 15 * t + 6 * t * t), 30 * square(t * (1 - t)) / length};
  }
};

// A point of the path. Its tangent is the step that it makes for one metre along the lanes.
Map::Pose mean_pose(const Map& map, const std::list<Change>& changes, const RouteWalk& newest) {
  Map::Pose mean = map.pose(changes.empty() ? newest.place() : changes.front().old.place());
  for (auto change = changes.begin(); change != changes.end();) {
    const auto [weight, rise] = change->weight();
    const auto next = map.pose(++change == changes.end() ? newest.place() : change->old.place());
    const Vector across = next.point - mean.point;
    mean = {mean.point + weight * across,
            mean.tangent + weight * (next.tangent - mean.tangent) + rise * across};
  }
  return mean;
}

// The outermost of the lanes on one side that may be used. The first `left_behind`
// are those that the route has changed out of, which count for as long as it still could.
Place outermost(const Map& map, Place place, int side, int left_behind) {
  for (int hops = 0; hops < kMostHops; ++hops) {
    const Place next = map.shifted(place, side).place;
    if (!next) break;
    const bool may_be_left = hops < left_behind && may_cross(map.station(next), -side);
    if (!may_be_left && !may_cross(map.station(place), side)) break;
    place = next;
  }
  return place;
}

// Where the normal of `pose` meets the border on one side of the lane of `place`.
float offset_of_border(const Map& map, Map::Pose pose, Place place, int side) {
  const Vector ahead = unit(pose.tangent);
  const auto meeting = [&](Place near) {
    const auto [point, tangent] =
        map.pose(near, static_cast<float>(side) * map.station(near).half_width);
    return cross(tangent, point - pose.point) / max(dot(tangent, ahead), 0.5f);
  };
  // In a lane change the normal is askew, and meets the border some way along the lane.
  return meeting(map.project_from(place, pose.point + meeting(place) * left_of(ahead)).place);
}

// The path is at `pose`, abreast of `place`, into whose lane it has changed by `shift` lanes.
ReferencePoint path_point(const Map& map, int s, Map::Pose pose, Place place, int shift) {
  const auto reach = [&](int side) {
    return offset_of_border(map, pose, outermost(map, place, side, -side * shift), side);
  };
  const auto [x, y] = map.to_map(pose.point);
  const float left = max(reach(kLeft), 0.0f), right = min(reach(kRight), 0.0f);
  const float limit = map.lane(place.lane).speed_limit;
  return {static_cast<double>(s), x, y, angle_of(pose.tangent), left, right, limit};
}

// The points before `place`, by rising s.
std::vector<ReferencePoint> points_behind(const Map& map, Place place, int shift, float behind) {
  std::vector<ReferencePoint> points;
  for (int s = 0; static_cast<float>(s) < behind;) {
    place.s -= 1;
    for (int hops = 0; hops < kMostHops && place.s < 0; ++hops) {
      const std::vector<int>& before = map.lane(place.lane).predecessors;
      if (before.empty()) break;
      place = {before.front(), place.s + map.lane(before.front()).length};
    }
    if (place.s < -kRounding) break;
    points.push_back(path_point(map, -++s, map.pose(place), place, shift));
  }
  std::ranges::reverse(points);
  return points;
}

}  // namespace

std::vector<int> route_lanes(const World& world, int slot) {
  RouteWalk walk(world, slot);
  for (float walked = 0;;) {
    walk.change_lanes();
    if (walk.is_in_goals_lane()) break;
    if (const float stride = min(walk.rest_of_lane(), 1.0f); stride > 0) {
      walk.advance_in_lane(stride);
      walked += stride;
      continue;
    }
    const int next = walk.next_lane();
    if (next == kNone) break;
    // A lane comes up twice on the way to a goal that has just been passed, but never more often.
    const bool leads_on = walk.has_way({next, 0}) && std::ranges::count(walk.lanes(), next) < 2;
    if (walked >= kSightRange && !leads_on) break;
    walk.enter_next_lane();
  }
  return walk.lanes();
}

ReferencePath reference_path(const World& world, int slot, float ahead, float behind) {
  constexpr float kCatchUp = 0.2f;  // m in one metre; more would turn a lane's kink into a leap
  const Map& map = *world.map;
  RouteWalk walk(world, slot);
  walk.advance(0);
  int shift = walk.change_lanes();
  ReferencePath path{points_behind(map, walk.place(), shift, behind)};
  std::list<Change> changes;  // the oldest first
  for (int s = 0;; ++s) {
    const Map::Pose pose = mean_pose(map, changes, walk);
    path.points.push_back(path_point(map, s, pose, walk.place(), shift));
    if (s > 0 && static_cast<float>(s) >= ahead) return path;

    // Each lane's place stays abreast of the path, although in a bend one lane is the longer.
    const float stride = 1 / max(norm(pose.tangent), 0.5f), room = map.room(walk.place());
    const auto keep_up = [&](RouteWalk& each) {
      const auto [point, tangent] = map.pose(each.place());
      return each.advance(stride + clamp(dot(tangent, pose.point - point), -kCatchUp, kCatchUp));
    };
    for (Change& change : changes) {
      keep_up(change.old);
      change.done += stride;
    }
    while (!changes.empty() && changes.front().done >= changes.front().length) changes.pop_front();
    const bool goes_on = keep_up(walk);

    if (goes_on && walk.side_to_change_to() != 0) {
      const RouteWalk old = walk;
      const int changed = walk.change_lanes();
      changes.push_back({old, change_length(map, walk, -side_of(changed))});
      shift = changed + (changed * shift > 0 ? shift : 0);
    } else if (room < stride || !goes_on) {
      path.dead_end = min(path.dead_end, static_cast<float>(s) + room);
      if (s > 0) return path;
    }
  }
}

}  // namespace lanewise
