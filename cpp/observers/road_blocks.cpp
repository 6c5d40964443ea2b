// What the observer `scene` tells of the road: across it, along the route, and its signals.
#include <array>

#include "observers/observer.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

// The next lane changes that the goal asks for, and the metres until it is too late for them.
struct Changes {
  int count = 0;  // negative to the right
  float last_chance = kInfinity;
};

Changes changes_from(const View& view, Place place) {
  const Goal* const goal = view.world.goal_of(view.slot);
  for (int searched = 0;
       goal && place && -place.s < kLongDistanceScale.range && searched < kMostLanesSearched;
       ++searched) {
    if (const int count = goal->lane_changes(place.lane)) return {count, goal->last_chance(place)};
    if (goal->has_section_on(place.lane)) break;
    place = {view.world.successor(view.slot, place.lane),
             place.s - view.world.map->lane(place.lane).length};
  }
  return {};
}

bool has_oncoming_lane(const Map& map, Place place, int side) {
  return map.oncoming(place).offset * static_cast<float>(side) > 0;
}

// The last sampled distance up to which the line on a side may be crossed, into a lane of either
// direction.
float open_distance(const Route& route, int side, bool is_oncoming) {
  const int lanes = open_towards(side) | (is_oncoming ? kTwoWay : 0);
  float open = 0;
  for (int k = 0; k <= Route::kChords; ++k) {
    const int flags = route.sampled_station(k).flags;
    if (!(flags & lanes) || (flags & solid_towards(side))) break;
    open = Route::kSampled[k];
  }
  return open;
}

// The metres by which the way to the goal is longer from another place.
float detour(const Goal* goal, Place own, Place other) {
  if (!goal || goal->distance(other) == goal->distance(own)) return 0;
  return goal->distance(other) - goal->distance(own);
}

void write_road(const RouteView& view, FeatureWriter& out) {
  constexpr Scale kEdgeScale{1, 3};  // m
  const Map& map = *view.world.map;
  const RoadUsers& users = view.world.users;
  const Place own = users.place(view.slot);
  const float nose = users.nose[view.slot];
  const auto edges = map.edges().clearances(users.box(view.slot), kEdgeScale.range);
  out.scaled(static_cast<float>(map.driving_side()), 1);
  out.ranged(2 * map.station(own).half_width, kSizeScale);
  out.ranged(map.room(own) - nose, kDistanceScale);
  for (int side : {kLeft, kRight}) {
    const Place beside = map.shifted(own, side).place;
    const bool is_oncoming = has_oncoming_lane(map, own, side);
    out.flag(static_cast<bool>(beside));
    out.flag(is_oncoming);
    out.flag(map.station(own).flags & solid_towards(side));
    out.ranged(open_distance(view.route(), side, is_oncoming), kDistanceScale);
    out.ranged(edges[side == kLeft], kEdgeScale);
    if (!beside) {
      out.zeros(3);
      continue;
    }
    out.ranged(map.room(beside) - nose, kDistanceScale);
    out.ranged(changes_from(view, beside).last_chance, kLongDistanceScale);
    out.ranged(detour(view.world.goal_of(view.slot), own, beside), kLongDistanceScale);
  }
}

const Registered<BlockFactory> kRoadBlock("road", [](const Options&) {
  Block block{write_road};
  block.name("road", {"driving_side", "lane_width", "room"});
  for (const char* side : {"left", "right"}) {
    block.name(side, {"lane", "oncoming_lane", "solid", "open_for", "edge", "room", "last_chance",
                      "detour"});
  }
  return block;
});

// Between two samples. Unlike a station's own, it is free of a surveyed line's wobbles.
float mean_curvature(const Route& route, int from, int to) {
  const Vector before = route.sampled_tangent(from), after = route.sampled_tangent(to);
  const float chord = norm(after - before);
  const float angle = chord * (1 + square(chord) * (1 / 24.0f + square(chord) * (1 / 150.0f)));
  return std::copysign(angle, cross(before, after)) / (Route::kSampled[to] - Route::kSampled[from]);
}

// Of the lower limits ahead, the one for which to brake first.
void write_lower_limit(const Map& map, const Route& route, float limit, FeatureWriter& out) {
  float lower = limit, distance = kInfinity;
  for (const auto [lane, start] : route.legs()) {
    const float there = map.lane(lane).speed_limit;
    if (there < limit && speed_before(there, start) < speed_before(lower, distance)) {
      lower = there;
      distance = start;
    }
  }
  out.ranged(lower - limit, kSpeedDifferenceScale);
  out.ranged(distance, kDistanceScale);
}

void write_route(const RouteView& view, FeatureWriter& out) {
  constexpr std::array kSamples{0, 1, 2, 4, 6, 9, 12};  // between which curvatures are taken
  constexpr Scale kMarginScale{5, 10};                  // m/s
  constexpr float kPreview = 2;                         // s
  const Map& map = *view.world.map;
  const RoadUsers& users = view.world.users;
  const Route& route = view.route();
  const float speed = users.speed[view.slot], limit = users.speed_limit[view.slot];
  for (std::size_t k = 1; k < kSamples.size(); ++k)
    out.ranged(mean_curvature(route, kSamples[k - 1], kSamples[k]), kCurvatureScale);
  for (float distance : {0.0f, kPreview * speed})
    out.ranged(route.bend_speed(distance) - speed, kMarginScale);
  out.ranged(limit, kSpeedScale);
  out.ranged(limit - speed, kSpeedDifferenceScale);
  write_lower_limit(map, route, limit, out);
  const Changes changes = changes_from(view, users.place(view.slot));
  out.scaled(static_cast<float>(changes.count), 3);
  out.ranged(changes.last_chance, kLongDistanceScale);
}

const Registered<BlockFactory> kRouteBlock("route", [](const Options&) -> Block {
  return Block{write_route}.name(
      "route", {"curvature_5m", "curvature_10m", "curvature_20m", "curvature_35m", "curvature_60m",
                "curvature_100m", "bend_margin", "bend_margin_2s", "speed_limit", "limit_margin",
                "limit_drop", "limit_drop_distance", "lane_changes", "last_chance"});
});

LightState light_at(const World& world, const StopLine& line) {
  return aspect_of(world, line.light).state;
}

// The seconds until a light changes are left out: a car cannot see them, and hosts do not tell.
void write_stop_lines(const View& view, FeatureWriter& out) {
  const auto& [world, slot, command] = view;
  const std::vector<StopLine>& lines = world.map->stop_lines();
  LineAhead first, later_stop;
  const auto note = [&](LineAhead ahead) {
    if (!first) return static_cast<bool>(first = ahead);
    const LightState state = light_at(view.world, lines[ahead.line]);
    if (lines[ahead.line].kind == StopKind::kStop || state <= LightState::kYellow)
      later_stop = ahead;
    return !later_stop;
  };
  if (!lines.empty()) for_each_stop_line(world, slot, world.users.place(slot), kSightRange, note);
  out.ranged(first.distance, kDistanceScale);
  out.ranged(later_stop.distance, kDistanceScale);
  if (!first) return out.zeros(7);
  const StopKind kind = lines[first.line].kind;
  const LightState state = light_at(world, lines[first.line]);
  out.ranged(braking_needed(world.users.speed[slot], first.distance), kAccelerationScale);
  out.flag(state == LightState::kRed);
  out.flag(state == LightState::kYellow);
  out.flag(is_green(state));
  out.flag(kind != StopKind::kLight || state == LightState::kGreenYield);
  out.flag(kind == StopKind::kStop);
  out.flag(kind == StopKind::kStop && has_stopped_at(world.users, slot, first));
}

// From the front; zero while that is on one.
float crosswalk_distance(const RouteView& view) {
  const Map& map = *view.world.map;
  const float nose = view.world.users.nose[view.slot];
  if (map.crosswalks().empty()) return kInfinity;
  for (const auto [lane, start] : view.route().legs()) {
    for (const CrosswalkPassage& passage : map.lane(lane).crosswalks) {
      if (start + passage.to > nose) return max(start + passage.from - nose, 0.0f);
    }
  }
  return kInfinity;
}

void write_signals(const RouteView& view, FeatureWriter& out) {
  write_stop_lines(view, out);
  out.ranged(crosswalk_distance(view), kDistanceScale);
}

const Registered<BlockFactory> kSignalsBlock("signals", [](const Options&) -> Block {
  return Block{write_signals}
      .name("line", {"distance", "later_stop", "braking_needed", "red", "yellow", "green",
                     "give_way", "stop_sign", "has_stopped"})
      .name("crosswalk", {"distance"});
});

}  // namespace

}  // namespace lanewise
