// Rays from the vehicle's centre, counter-clockwise from straight ahead. Each reports the first
// vehicle and the first road edge, so that neither hides the other.
#include <array>

#include "observers/observer.hpp"

namespace lanewise {

namespace {

constexpr int kMostRays = 256;
using PerRay = std::array<float, kMostRays>;

struct Rays {
  int count;
  PerRay x{}, y{};
};

// The nearest hit of each ray so far. Everything is in the observer's frame.
struct Hits {
  PerRay distance, closing_speed;

  explicit Hits(float range) {
    distance.fill(range);
    closing_speed.fill(0);
  }
};

LANEWISE_VECTORISED void cast(const Rays& rays, Segment target, Vector velocity, Hits& hits) {
  for_each_slot(rays.count, [&](int k) {
    const float x = rays.x[k], y = rays.y[k];
    const float distance = hits.distance[k], closing_speed = hits.closing_speed[k];
    const float hit = ray_hit({}, {x, y}, target);
    hits.closing_speed[k] = hit < distance ? -dot(velocity, {x, y}) : closing_speed;
    hits.distance[k] = min(hit, distance);
  });
}

void write_rays(const View& view, const Rays& rays, float range, FeatureWriter& out) {
  const RoadUsers& users = view.world.users;
  const Box own = users.box(view.slot);
  const auto seen = [&](Vector point) { return in_frame(own.direction, point - own.center); };

  Hits traffic(range), edges(range);
  for (int slot = 0; slot < users.slots; ++slot) {
    if (slot == view.slot || !users.present(slot)) continue;
    const Box box = users.box(slot);
    if (norm(box.center - own.center) > range + box.half_length + box.half_width ||
        !view.world.on_one_level(view.slot, slot))
      continue;
    const Vector velocity =
        in_frame(own.direction, users.velocity(slot) - users.velocity(view.slot));
    const std::array corners{seen(box.corner(1, 1)), seen(box.corner(-1, 1)),
                             seen(box.corner(-1, -1)), seen(box.corner(1, -1))};
    for (int k = 0; k < 4; ++k) cast(rays, {corners[k], corners[(k + 1) % 4]}, velocity, traffic);
  }
  view.world.map->edges().near(around(own.center, {range, range}), [&](Segment edge) {
    cast(rays, {seen(edge.from), seen(edge.to)}, {}, edges);
  });

  for (int k = 0; k < rays.count; ++k) {
    out.flag(traffic.distance[k] < range);
    out.squashed(traffic.distance[k] < range ? traffic.distance[k] : kInfinity, 15);
    out.squashed(traffic.closing_speed[k], 8);
    out.squashed(edges.distance[k] < range ? edges.distance[k] : kInfinity, 15);
  }
}

const Registered<BlockFactory> kLidarBlock("lidar", [](const Options& options) {
  Rays rays{options.count("rays", kMostRays)};
  const float range = options.number("range");  // m
  Block block;
  for (int k = 0; k < rays.count; ++k) {
    const auto [cos, sin] = cos_sin(2 * std::numbers::pi * k / rays.count);
    rays.x[k] = static_cast<float>(cos);
    rays.y[k] = static_cast<float>(sin);
    block.name("ray_" + std::to_string(k),
               {"present", "distance", "closing_speed", "edge_distance"});
  }
  block.write = [=](const View& view, FeatureWriter& out) { write_rays(view, rays, range, out); };
  return block;
});

}  // namespace

}  // namespace lanewise
