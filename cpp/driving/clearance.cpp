#include "driving/clearance.hpp"

#include <algorithm>
#include <array>

#include "map/guide.hpp"
#include "motion/lane_tracker.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kStride = 0.5f, kFarthest = 60;  // m

// It steers as it will in `track`.
Path tracked_path(const World& world, int slot, float offset) {
  const Map& map = *world.map;
  const RoadUsers& users = world.users;
  const float limit = users.curvature_limit[slot];
  Vector axle = users.position(slot), direction = users.direction(slot);
  LanePosition at{users.place(slot), users.offset[slot], map.station(users.place(slot)).tangent};
  Path path;
  for (float distance = kStride; distance <= kFarthest; distance += kStride) {
    const Station& here = map.station(at.place);
    const float wanted =
        here.flags & kTight
            ? guided_curvature(map, axle, direction,
                               place_along(world, slot, at.place, kGuideDistance), offset)
            : track_lane(at.offset - offset, cross(at.tangent, direction), here.curvature,
                         users.speed[slot], kGentleSteering);
    const float curvature = clamp(wanted, -limit, limit);
    const Vector turned = direction + kStride * curvature * left_of(direction);
    axle = axle + kStride / 2 * (direction + turned);
    direction = (1 / norm(turned)) * turned;
    at = map.project_from(place_along(world, slot, at.place, kStride), axle);
    path.push_back({axle, direction, distance, curvature});
  }
  return path;
}

bool leaves_road(const World& world, int slot, const Path& path) {
  constexpr float kSoon = 6;  // m, after which the driver can be back on its line
  return std::ranges::any_of(path, [&](const PathPoint& at) {
    return at.distance < kSoon &&
           world.map->edges().touch(world.users.body(slot).box(at.point, at.direction, 0));
  });
}

// With a point halfway between each two.
Path refined(const Path& coarse) {
  Path path;
  for (const PathPoint& next : coarse) {
    if (!path.empty()) {
      const PathPoint& last = path.back();
      path.push_back({0.5f * (last.point + next.point), unit(last.direction + next.direction),
                      (last.distance + next.distance) / 2, next.curvature});
    }
    path.push_back(next);
  }
  return path;
}

}  // namespace

Box space_of(const RoadUsers& users, int slot) {
  constexpr float kPersonalSpace = 0.3f;  // m
  const float margin = users.kind[slot] == Kind::kPedestrian ? kPersonalSpace : 0;
  return users.body(slot).box(users.position(slot), users.direction(slot), margin);
}

Path path_ahead(const World& world, int slot, float offset) {
  return offset == 0 && takes_smooth_path(world, slot)
             ? refined(smooth_path(world, slot, kFarthest))
             : tracked_path(world, slot, offset);
}

float way_to(const RoadUsers& users, int slot, const Path& path, const Box& box, float margin) {
  constexpr float kBeside = 0.1f, kFront = 2;  // m
  const Body body = users.body(slot);
  const bool is_beside =
      overlap(body.box(users.position(slot), users.direction(slot), kBeside), box);
  for (const PathPoint& at : path) {
    Box own = body.box(at.point, at.direction, margin);
    // What is close beside the vehicle already is left behind, unless the front runs into it.
    if (is_beside) {
      own.center = own.center + (own.half_length - kFront / 2) * at.direction;
      own.half_length = kFront / 2;
    }
    if (overlap(own, box)) return max(at.distance - kStride, 0.0f);
  }
  return kInfinity;
}

float offset_to_pass(const World& world, int slot, std::span<const int> standing, float widest) {
  constexpr float kStep = 0.25f;                                        // m
  constexpr std::array kMargins{0.6f, 0.45f, 0.32f, 0.15f, kTouching};  // m, the best first
  if (standing.empty()) return 0;
  float best = 0;
  std::span<const float> better = kMargins;
  // In steps to the right and the left by turns.
  for (int tried = 0; !better.empty(); ++tried) {
    const float offset = kStep * static_cast<float>(tried % 2 ? -(tried + 1) / 2 : tried / 2);
    if (std::abs(offset) > widest) break;
    const Path path = path_ahead(world, slot, offset);
    if (offset != 0 && leaves_road(world, slot, path)) continue;
    const auto is_hit = [&](int other) {
      return way_to(world.users, slot, path, space_of(world.users, other), better.back()) <
             kInfinity;
    };
    while (!better.empty() && std::ranges::none_of(standing, is_hit)) {
      best = offset;
      better = better.first(better.size() - 1);
    }
  }
  return best;
}

}  // namespace lanewise
