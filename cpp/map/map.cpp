#include "map/map.hpp"

namespace lanewise {

LanePosition Map::project_from(Place guess, Vector point) const {
  constexpr int kMostRefinements = 8;
  for (int refinements = 0;; ++refinements) {
    const Station& near = station(guess);
    const NearStation found = project_onto(near, point);
    guess.s = near.s + found.along;
    if (found.is_close() || refinements == kMostRefinements || &station(guess) == &near) {
      return {guess, found.offset, found.tangent};
    }
  }
}

std::optional<LanePosition> Map::locate(Vector point, std::optional<Vector> direction, float radius,
                                        Place level) const {
  constexpr float kCrosswiseCost = 5;  // m; facing the wrong way costs twice this
  std::optional<LanePosition> best;
  float best_cost = kInfinity;
  station_grid_.near(around(point, {radius, radius}), [&](int index) {
    const Station& near = stations_[index];
    if (norm(near.point - point) > radius) return;
    // From the stations further along a lane, the search would only come back to these.
    const Lane& along = lanes_[lane_of_station_[index]];
    const bool is_end =
        index == along.first_station || index == along.first_station + along.station_count - 1;
    if (!is_end &&
        std::abs(dot(near.tangent, point - near.point)) > 1.5f + radius * std::abs(near.curvature))
      return;
    if (level && are_separated(level, {lane_of_station_[index], stations_[index].s})) return;
    const LanePosition found = project_from({lane_of_station_[index], stations_[index].s}, point);
    const Place end{found.place.lane, clamp(found.place.s, 0.0f, lane(found.place.lane).length)};
    const float distance = norm(pose(end).point - point);
    const float outside = max(distance - station(end).half_width, std::abs(found.place.s - end.s));
    // A wide lane that holds the point beats a narrow one whose centre is nearer.
    float cost = outside + 0.01f * distance;
    if (direction) cost += kCrosswiseCost * (1 - dot(*direction, found.tangent));
    if (!best || cost < best_cost) {
      best = found;
      best_cost = cost;
    }
  });
  return best;
}

LanePosition Map::locate(Vector point, std::optional<Vector> direction) const {
  // Once anything is in reach, look further: the best lane may lie just outside the circle.
  float radius = 8;
  while (!locate(point, direction, radius) && radius < kInfinity) radius *= 2;
  return locate(point, direction, radius + 12).value();
}

float Map::distance_to_conflict(Place place, float horizon, bool any_kind) const {
  int lanes_left = 64;
  const auto search = [&](const auto& self, Place from) -> void {
    const Lane& along = lanes_[from.lane];
    for (const Conflict& conflict : along.conflicts) {
      // On a wide road, drivers sort those out whichever lane they have come from.
      const bool has_lane_beside =
          station({from.lane, conflict.s}).flags & (kOpenLeft | kOpenRight);
      if (conflict.is_for_heavy && has_lane_beside) continue;
      if (conflict.to >= from.s && (any_kind || conflict.kind != ConflictKind::kFork)) {
        horizon = clamp(conflict.from - from.s, 0.0f, horizon);
        break;
      }
    }
    for (int next : along.ways_on) {
      if (along.length - from.s < horizon && --lanes_left > 0)
        self(self, {next, from.s - along.length});
    }
  };
  search(search, place);
  return horizon;
}

bool Map::stays_open(Place place, int side, float distance) const {
  for (float end = place.s + distance; place.s < end;) {
    const Lane& along = lanes_[place.lane];
    if (place.s > along.length) {
      if (along.ways_on.empty()) break;
      place = {along.ways_on.front(), place.s - along.length};
      end -= along.length;
      continue;
    }
    const Station& here = station(place);
    if (here.room <= 0) break;
    if (!(here.flags & open_towards(side))) return false;
    place.s += here.flags & kPlain ? kPlainMargin : 1;
  }
  return true;
}

Map::Pose Map::pose(Place place, float offset) const {
  const Station& near = station(place);
  const auto [point, tangent] =
      pose_past(near.point, near.tangent, near.curvature, place.s - near.s);
  return {point + offset * left_of(tangent), tangent};
}

}  // namespace lanewise
