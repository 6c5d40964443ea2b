#include "planning/conflict_edge.hpp"

#include <algorithm>

#include "world/corridor.hpp"

namespace lanewise {

namespace {

// The other's body along its way through the conflict, with a berth to either side.
std::vector<Box> passage_of(const World& world, const Meeting& with) {
  constexpr float kStride = 1.5f, kBerth = 0.5f;  // m
  std::vector<Box> boxes;
  for (float way = max(with.its_entry, 0.0f); way < with.its_exit + kStride; way += kStride) {
    const Place place =
        place_along(world, with.other, {with.its_place.lane}, with.its_place.s + way);
    const auto [point, tangent] = world.map->pose(place);
    Box& box = boxes.emplace_back(world.users.body(with.other).box(point, tangent));
    box.half_width += kBerth;
  }
  return boxes;
}

}  // namespace

float way_to_edge(const World& world, const FrenetRoad& road, float s, const Meeting& with) {
  constexpr float kNear = 5, kEarliest = 1, kStride = 0.125f;  // m
  if (!with.gives_way || with.kind == ConflictKind::kFork || with.own_entry > kNear ||
      with.own_entry < -kLeeway)
    return with.own_entry;
  const RoadUsers& users = world.users;
  const std::vector<Box> passage = passage_of(world, with);
  Vector point = users.position(world.ego), direction = users.direction(world.ego);
  const float first = with.own_entry - kEarliest, last = with.own_entry + kLeeway;
  for (float way = 0; way < last; way += kStride) {
    point = point + kStride * direction;
    direction = unit(direction + kStride * road.curvature(s + way) * left_of(direction));
    const Box body = users.body(world.ego).box(point, direction);
    if (way >= first &&
        std::ranges::any_of(passage, [&](const Box& its) { return overlap(body, its); }))
      return way;
  }
  return last;
}

}  // namespace lanewise
