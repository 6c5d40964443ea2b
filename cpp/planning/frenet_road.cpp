#include "planning/frenet_road.hpp"

#include <algorithm>

#include "motion/smooth_path.hpp"
#include "planning/route_lanes.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

// Metres from `abreast` to where an earlier line can be taken up, if it can.
std::optional<float> lead_of(const Map& map, Place abreast, std::optional<Map::Pose> earlier) {
  constexpr float kFarthest = 4, kWidest = 1.8f, kAlong = 0.5f;  // m, m, and a cosine
  if (!earlier) return {};
  const LanePosition found = map.project_from(abreast, earlier->point);
  const float lead = found.place.s - abreast.s;
  const bool fits = std::abs(lead) < kFarthest && std::abs(found.offset) < kWidest &&
                    dot(found.tangent, earlier->tangent) > kAlong;
  return fits ? std::optional(lead) : std::nullopt;
}

// The speed at which the line is comfortable from one slice to the next but one.
float speed_in_bend(const Slice& here, const Slice& later, const Style& style) {
  constexpr float kYawRate = 0.84f, kSlowest = 2;             // rad/s, m/s
  const float lateral = style.by_caution(4, 3.7f);            // m/s^2
  const float yaw_acceleration = style.by_caution(4, 1.45f);  // rad/s^2
  const float curvature = std::abs(here.curvature);
  const float change = std::abs(later.curvature - here.curvature) / max(2 * here.spacing, 1.0f);
  const float speed = std::sqrt(min(lateral / curvature, yaw_acceleration / change));
  return max(min(speed, kYawRate / curvature), kSlowest);
}

}  // namespace

FrenetRoad::FrenetRoad(const World& world, const Style& style, float duration,
                       std::optional<Map::Pose> earlier) {
  constexpr float kLongest = 1200, kSpare = 20;  // m
  constexpr float kRearView = 2.5f;              // s at the speed limit
  constexpr float kUsualLead = -1.5f;            // m
  const Map& map = *world.map;
  const int ego = world.ego;
  const Place own = lane_of_route(world, world.users.place(ego)).place;
  const std::optional<float> lead = lead_of(map, own, earlier);
  const float first = lead.value_or(kUsualLead) + 0.5f;  // m from the ego to the smooth line
  const int behind =
      static_cast<int>(kSpare + kRearView * min(map.lane(own.lane).speed_limit, kTopSpeed));
  abreast_ = static_cast<float>(behind) - first;
  float along = -abreast_;
  for (; along < 0; ++along) add_slice(world, style, place_along(world, ego, own, along), 0);

  AdjacentPlace lane{place_along(world, ego, own, along), 0};
  float fastest = min(world.users.speed[ego], kTopSpeed);
  const auto reach = [&] { return fastest * (duration + fastest / (2 * style.easy_braking)); };
  do {
    add_slice(world, style, lane.place, lane.offset);
    fastest = max(fastest, strips_.back().limit);
    const AdjacentPlace next = lane_of_route(world, place_along(world, ego, lane.place, 1));
    lane = {next.place, lane.offset + next.offset};
  } while (length() < abreast_ + min(kSpare + reach(), kLongest));

  for (int k = behind; map.has_tight_bends() && k < std::ssize(slices_); ++k) {
    if (k == behind) smooth(world, k, lead ? earlier : std::nullopt);
    if (k > behind && slices_[k].line_offset != slices_[k - 1].line_offset) smooth(world, k, {});
  }
  look_ahead(world, style);
}

void FrenetRoad::add_slice(const World& world, const Style& style, Place place, float line_offset) {
  const Map& map = *world.map;
  constexpr float kBrisker = 1.2f;  // than the traffic, in bends that need no smoothing
  const auto [point, tangent] = map.pose(place);
  Slice slice{place, line_offset, point, tangent, map.station(place).curvature};
  slice.first_strip = static_cast<int>(strips_.size());
  slice.is_tight = map.station(place).flags & kTight;
  const bool is_junction = map.is_network() && map.distance_to_conflict(place, 1, false) == 0;

  const int later_changes = changes_to_route(world, place);
  const auto add_strip = [&](AdjacentPlace lane, int changes) {
    const Station& station = map.station(lane.place);
    const float legal = map.lane(lane.place.lane).speed_limit;
    const float limit =
        min(style.desired_speed < kInfinity ? style.desired_speed : legal, style.top_speed);
    const float for_bends = map.has_tight_bends() ? kInfinity : kBrisker * station.curve_speed;
    const auto open_for = [&](int side) {
      const bool is_open = station.flags & open_towards(side);
      return is_open && !is_junction && !(station.flags & solid_towards(side)) ? kInfinity : 0;
    };
    strips_.push_back({lane.place,
                       lane.offset,
                       limit,
                       min(min(limit, for_bends), speed_for_goal(world, lane.place)),
                       way_in_lane(world, lane.place, changes),
                       max(changes - later_changes, 0),
                       station.flags,
                       {open_for(kRight), open_for(kLeft)}});
  };
  // Adds the lanes on one side, outwards, and returns the offset of the road's edge there.
  const auto add_lanes = [&](int side) {
    AdjacentPlace lane{place, line_offset};
    for (int count = 0; count < kMostLanesAside; ++count) {
      const bool is_open = map.station(lane.place).flags & open_towards(side);
      AdjacentPlace next = map.beside(lane.place, side);
      if (!next.place && side != map.driving_side()) next = map.oncoming(lane.place);
      if (!next.place) break;
      lane = {next.place, lane.offset + next.offset};
      if (!is_open) break;  // a taper is road, but no lane to drive in
      add_strip(lane, changes_to_route(world, lane.place));
    }
    return lane.offset + static_cast<float>(side) * map.station(lane.place).half_width;
  };
  slice.right_edge = add_lanes(kRight);
  std::reverse(strips_.begin() + slice.first_strip, strips_.end());
  add_strip({place, line_offset}, 0);
  slice.left_edge = add_lanes(kLeft);
  slice.strip_count = static_cast<int>(strips_.size()) - slice.first_strip;
  slices_.push_back(slice);
}

// Rounds the line from slice `first` up to the route's next lane change.
void FrenetRoad::smooth(const World& world, int first, std::optional<Map::Pose> start) {
  std::vector<Place> way;
  for (const Slice& each : std::span(slices_).subspan(first)) {
    if (each.line_offset != slices_[first].line_offset) break;
    way.push_back(each.place);
  }
  const Map::Pose from = start.value_or(world.map->pose({way[0].lane, way[0].s - 0.5f}));
  const Path path = smooth_path_along(world, world.ego, from, way, static_cast<float>(way.size()));
  for (std::size_t k = 0; k < way.size(); ++k) {
    Slice& here = slices_[first + k];
    here.smoothing = cross(here.tangent, path[k].point - here.point);
    here.point = path[k].point;
    here.tangent = path[k].direction;
    here.curvature = path[k].curvature;
    here.spacing = max(path[k + 1].distance - path[k].distance, 0.1f);
  }
  // The slice before is the start's other half, so that `line_pose` gives the start back.
  if (Slice& before = slices_[first - 1]; before.line_offset == slices_[first].line_offset) {
    before.point = from.point - 0.5f * from.tangent;
    before.curvature = path[0].curvature;
    before.tangent = unit(2 * from.tangent - path[0].direction);
  }
}

// Works backwards, so that each strip allows for everything ahead in its lane.
void FrenetRoad::look_ahead(const World& world, const Style& style) {
  constexpr float kSameLane = 1.2f;  // m by which a centre may move from one slice to the next
  const float braking = style.by_caution(3, 2.3f);
  const bool is_smoothed = world.map->has_tight_bends();
  for (float s = length() - 1; s >= std::floor(abreast_) - 1; --s) {
    const Slice& here = slice(s);
    const float for_bend = is_smoothed ? speed_in_bend(here, slice(s + 2), style) : kInfinity;
    const auto lanes = std::span(strips_).subspan(here.first_strip, here.strip_count);
    for (Strip& strip : lanes) {
      const Strip& next = nearest_strip(s + 1, strip.center);
      const bool goes_on = std::abs(next.center - strip.center) < kSameLane;
      strip.way =
          min(strip.way, goes_on ? next.way + 1 : way_before_end(world, 0, strip.changes_needed));
      strip.speed = min(min(strip.speed, for_bend),
                        std::sqrt(square(next.speed) + 2 * braking * here.spacing));
      for (int side : {0, 1}) {
        // A lane that ends is left to its very end.
        if (goes_on) strip.open_for[side] = min(strip.open_for[side], next.open_for[side] + 1);
      }
    }
    // Whatever the goal says, a lane has to be left if it ends before the route's.
    const float route_way = nearest_strip(s, here.line_offset).way;
    const int later_changes = nearest_strip(s + 1, here.line_offset).changes_needed;
    for (Strip& strip : lanes) {
      const int least = strip.way < route_way - kChangingRoom ? 1 : 0;
      strip.changes_needed = max(strip.changes_needed, least) + later_changes;
    }
  }
}

Map::Pose FrenetRoad::line_pose(float s) const {
  const Vector from = slice(s - 1).point, to = slice(s).point;
  return {0.5f * (from + to), unit(to - from)};
}

NearStation FrenetRoad::project_from(float guess, Vector point) const {
  constexpr int kMostStrides = 12;
  constexpr float kLongestStride = 10, kFarOff = 1000;  // m
  const auto project_at = [&](float s) {
    const Slice& here = slice(s);
    NearStation found = project_onto(here.point, here.tangent, here.curvature, point);
    found.along /= here.spacing;
    return found;
  };
  float s = std::floor(clamp(guess, 0.0f, length()) + 0.5f);
  NearStation found = project_at(s);
  for (int strides = 0; !found.is_close(); ++strides) {
    // Far inside a bend, the walk may never settle.
    if (strides == kMostStrides && std::abs(found.along) > 2) return {s, kFarOff, found.tangent};
    if (strides == kMostStrides) break;
    const float stride = clamp(found.along, -kLongestStride, kLongestStride);
    const float next = std::floor(clamp(s + stride, 0.0f, length()) + 0.5f);
    if (next == s) break;
    found = project_at(s = next);
  }
  return {s + found.along, slice(s).line_offset + found.offset, found.tangent};
}

NearStation FrenetRoad::project(Vector point) const {
  constexpr float kStride = 8;  // m
  float nearest = 0, least = kInfinity;
  for (float s = 0; s <= length(); s += kStride) {
    const Vector apart = slice(s).point - point;
    if (dot(apart, apart) >= least) continue;
    least = dot(apart, apart);
    nearest = s;
  }
  return project_from(nearest, point);
}

}  // namespace lanewise
