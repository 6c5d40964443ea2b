#include "world/corridor.hpp"

namespace lanewise {

Neighbour Corridor::search_successors(int skipped, float range) const {
  const LaneOrder& entries = world_.order;
  Place from = place_;  // s turns negative in the lanes ahead
  for (int searched = 1; searched < kMostLanesSearched; ++searched) {
    from = {world_.successor(slot_, from.lane), from.s - world_.map->lane(from.lane).length};
    if (!from || -from.s > range) break;
    if (!entries.may_be_occupied(from.lane)) continue;
    const int rank = entries.rank_at(world_.map->track({from.lane, -kInfinity}));
    if (const auto found = search_lane(from, rank, skipped, range)) return *found;
  }
  return {};
}

// `from.s` is past the end of the lanes behind, by their distance from the vehicle.
void Corridor::search_predecessors(Place from, float& range, Neighbour& nearest,
                                   int& lanes_left) const {
  const LaneOrder& entries = world_.order;
  const Map& map = *world_.map;
  const auto ends_in = [&](Place back) {
    if (!entries.may_be_occupied(back.lane)) return false;
    const int rank = entries.rank_at(map.track({back.lane, kInfinity}) + 1);
    const auto found = search_lane_back(back, rank, range);
    if (found && *found) nearest = *found;
    return found.has_value();
  };
  for (;;) {
    if (from.s > range || --lanes_left < 0) return;
    const int before = map.lane(from.lane).sole_predecessor;
    if (before == kNone) break;
    from = {before, from.s + map.lane(before).length};
    if (ends_in(from)) return;
  }
  for (int before : map.lane(from.lane).predecessors) {
    const Place back{before, from.s + map.lane(before).length};
    if (!ends_in(back)) search_predecessors(back, range, nearest, lanes_left);
  }
}

Place place_along(const World& world, int slot, Place place, float distance) {
  const Map& map = *world.map;
  place.s += distance;
  for (int searched = 0; searched < kMostLanesSearched; ++searched) {
    const Lane& lane = map.lane(place.lane);
    if (place.s > lane.length && !lane.successors.empty()) {
      place = {world.successor(slot, place.lane), place.s - lane.length};
    } else if (place.s < 0 && !lane.predecessors.empty()) {
      place = {lane.predecessors.front(), place.s + map.lane(lane.predecessors.front()).length};
    } else {
      break;
    }
  }
  return place;
}

Vector to_corridor(const World& world, int slot, Vector point) {
  // Walk along the way until the point is abreast.
  constexpr float kLongestStride = 10, kCloseEnough = 1e-3f;  // m
  constexpr int kMostStrides = 200;
  Vector result;
  for (int strides = 0; strides < kMostStrides; ++strides) {
    const Place place = place_along(world, slot, world.users.place(slot), result.x);
    const Map::Pose pose = world.map->pose(place);
    const Vector local = in_frame(pose.tangent, point - pose.point);
    const float stretch = max(1 - world.map->station(place).curvature * local.y, 0.5f);
    result = {result.x + clamp(local.x / stretch, -kLongestStride, kLongestStride), local.y};
    if (std::abs(local.x) < kCloseEnough) break;
  }
  return result;
}

}  // namespace lanewise
