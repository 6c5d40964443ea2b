// Where lorries and buses fit, and how far they reach to either side of each lane.
#include <algorithm>
#include <ranges>

#include "map/car.hpp"
#include "map/guide.hpp"

namespace lanewise {

namespace {

constexpr float kNarrowestHeavyLane = 2.9f;  // m
constexpr float kRunOut = 18;                // m after a bend until the vehicle is straight again
constexpr float kStride = 0.5f;              // m
constexpr std::size_t kMostWays = 12;

// Lanes one after another, with s counted from the start of the first.
using Way = std::vector<int>;

Place place_on(const Map& map, const Way& way, float s) {
  for (std::size_t k = 0;; s -= map.lane(way[k++]).length) {
    if (s <= map.lane(way[k]).length || k + 1 == way.size()) return {way[k], s};
  }
}

// The ways from a lane to the end of its run-out, over the successors that `takes` allows.
template <class Takes>
std::vector<Way> ways_from(const Map& map, int lane, Takes takes) {
  std::vector<Way> found;
  const auto extend = [&](const auto& self, Way way, float beyond) -> void {
    const std::size_t known = found.size();
    for (int next : map.lane(way.back()).successors) {
      if (beyond > kRunOut + kLargestVehicle.nose() || found.size() >= kMostWays) break;
      if (!takes(way.back(), next) || std::ranges::count(way, next)) continue;
      Way longer = way;
      longer.push_back(next);
      self(self, longer, beyond + map.lane(next).length);
    }
    if (found.size() == known) found.push_back(way);
  };
  extend(extend, {lane}, 0);
  return found;
}

// Leads the largest vehicle's guide point along a way, and calls visit(s, pose) with the guide's s
// and the rear axle's pose.
template <class Visit>
void drive_along(const Map& map, const Way& way, Visit visit) {
  float length = 0;
  for (int lane : way) length += map.lane(lane).length;
  const float end = min(length, map.lane(way.front()).length + kRunOut);
  Vector axle = map.pose({way.front(), -kHeavyGuideDistance}).point;
  for (float s = 0; s <= end; s += kStride) {
    const Vector guide = map.pose(place_on(map, way, s)).point;
    const Vector direction = (1 / max(norm(guide - axle), 0.01f)) * (guide - axle);
    axle = guide - kHeavyGuideDistance * direction;
    visit(s, Map::Pose{axle, direction});
  }
}

bool is_straight(const Map& map, int index) {
  const Vector first = map.stations(index).front().tangent;
  const auto is_in_line = [&](const Station& each) { return norm(each.tangent - first) < 0.02f; };
  return std::ranges::all_of(map.stations(index), is_in_line) &&
         std::ranges::all_of(map.lane(index).successors,
                             [&](int next) { return is_in_line(map.stations(next).front()); });
}

bool fits(const Map& map, int index) {
  constexpr float kSteepest = 0.6f;  // sine between the body and the lane at the guide point
  const Body& body = kLargestVehicle;
  const auto is_narrow = [](const Station& each) {
    return !(each.flags & kBlocked) && 2 * each.half_width < kNarrowestHeavyLane;
  };
  // A lane that opens or ends by a taper is used only where it is wide.
  const auto stations = map.stations(index);
  const bool tapers = stations.back().room <= 0 || (stations.front().flags & kBlocked);
  const auto is_wide = [](const Station& each) {
    return 2 * each.half_width >= kNarrowestHeavyLane;
  };
  if (map.lane(index).is_wide_turn || std::ranges::none_of(stations, is_wide) ||
      (!tapers && std::ranges::any_of(stations, is_narrow)))
    return false;
  if (is_straight(map, index)) return true;
  const auto is_only_way = [&](int from, int) { return map.lane(from).successors.size() == 1; };
  const Way way = ways_from(map, index, is_only_way).front();
  bool is_on_road = true;
  drive_along(map, way, [&](float s, const Map::Pose& pose) {
    const Place guide = place_on(map, way, s), rear = place_on(map, way, s - kHeavyGuideDistance);
    // Before the lane's start, the vehicle is not where the straight run-up puts it.
    if (s < kHeavyGuideDistance + body.rear_overhang || map.room(guide) < 3 * body.length ||
        map.ends_within(guide, body.nose())) {
      return;
    }
    const LanePosition axle = map.project_from(rear, pose.point);
    is_on_road = is_on_road && std::abs(axle.offset) < map.station(rear).half_width - 0.1f &&
                 std::abs(cross(pose.tangent, map.station(guide).tangent)) < kSteepest &&
                 !map.edges().touch(body.box(pose.point, pose.tangent, 0.05f));
  });
  return is_on_road;
}

bool is_exit(const Map& map, int index) {
  return map.lane(index).ways_on.empty() && map.stations(index).back().room > 0;
}

// Whether a lane is an exit, or leads into one of the `chosen`: sideways if it ends.
bool leads_to(const Map& map, int index, const std::vector<bool>& chosen) {
  const Lane& lane = map.lane(index);
  if (!lane.ways_on.empty())
    return std::ranges::any_of(lane.ways_on, [&](int next) { return chosen[next]; });
  const Station& middle = map.station({index, lane.length / 2});
  return is_exit(map, index) || std::ranges::any_of(middle.neighbours, [&](AdjacentPlace beside) {
           return beside.place && chosen[beside.place.lane] &&
                  map.room(beside.place) > middle.room + 1;
         });
}

}  // namespace

void Map::admit_heavy_traffic() {
  for (int index = 0; index < lane_count(); ++index)
    lanes_[index].admits_heavy = fits(*this, index);
  // They need a way out of the map, or on a map without exits, a way on.
  const bool has_exits = std::ranges::any_of(std::views::iota(0, lane_count()),
                                             [&](int index) { return is_exit(*this, index); });
  std::vector<bool> has_way(lanes_.size(), !has_exits);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (int index = 0; index < lane_count(); ++index) {
      const bool found = lanes_[index].admits_heavy && leads_to(*this, index, has_way);
      has_changed |= found != has_way[index];
      has_way[index] = found;
    }
  }
  for (int index = 0; index < lane_count(); ++index) {
    Lane& each = lanes_[index];
    each.admits_heavy = has_way[index];
    std::ranges::copy_if(each.ways_on, std::back_inserter(each.heavy_ways_on),
                         [&](int next) { return has_way[next]; });
  }
  for (int at = 0; at < std::ssize(stations_); ++at) {
    constexpr float kCarSwing = 0.5f;  // m
    const float half = lanes_[lane_of_station_[at]].admits_heavy
                           ? kLargestVehicle.width / 2
                           : kDefaultCar.width / 2 + (stations_[at].flags & kTight ? kCarSwing : 0);
    swept_.push_back({-half, half});
  }
}

void Map::sweep_heavy_traffic(int index) {
  const Body& body = kLargestVehicle;
  if (!lanes_[index].admits_heavy || is_straight(*this, index)) return;
  const auto is_taken = [&](int from, int next) {
    return std::ranges::count(lanes_[from].heavy_ways_on, next) > 0;
  };
  for (const Way& way : ways_from(*this, index, is_taken)) {
    drive_along(*this, way, [&](float s, const Pose& pose) {
      for (float ahead : {-body.rear_overhang, 0.0f, body.nose()}) {
        const Place guess = place_on(*this, way, s - kHeavyGuideDistance + ahead);
        if (guess.s < 0 || guess.s > lanes_[guess.lane].length) continue;
        for (float side : {-0.5f, 0.5f}) {
          const Vector corner =
              pose.point + ahead * pose.tangent + side * body.width * left_of(pose.tangent);
          const LanePosition found = project_from(guess, corner);
          Range& swept = swept_[number_of(found.place)];
          swept = {min(swept.low, found.offset), max(swept.high, found.offset)};
        }
      }
    });
  }
}

}  // namespace lanewise
